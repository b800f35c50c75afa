package vm.net;

import static vm.net.Sockets.IP4_LEVEL;
import static vm.net.Sockets.IP6_LEVEL;
import static vm.net.Sockets.SOCKET_LEVEL;
import static vm.net.Sockets.TCP_LEVEL;
import static vm.net.Sockets.checked;
import static vm.net.Sockets.number;
import static vm.net.Sockets.option;
import static vm.net.Sockets.setOption;

import java.io.FileDescriptor;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ProxySelector;
import java.net.SocketException;
import java.util.Properties;
import sun.nio.ch.IOStatus;
import vm.Alias;
import vm.Builtins;
import vm.Errors;
import vm.Named;
import vm.OpenFile;
import vm.Patch;

/** The native half of making sockets, connecting them and setting their options. */
final class SocketPatches {
    // Linux's numbers for options.
    private static final int REUSE_ADDRESS = 2;
    private static final int SEND_BUFFER = 7;
    private static final int RECEIVE_BUFFER = 8;
    private static final int LINGER = 13;
    private static final int QUEUE_ID = 56;
    private static final int IP4_MTU_DISCOVERY = 10;
    private static final int IP4_ALL_GROUPS = 49;
    private static final int IP6_GROUP_HOPS = 18;
    private static final int IP6_MTU_DISCOVERY = 23;
    private static final int IP6_ONLY = 26;
    private static final int IP6_ALL_GROUPS = 29;
    private static final int KEEP_ALIVE_TIME = 4;
    private static final int KEEP_ALIVE_INTERVAL = 5;
    private static final int KEEP_ALIVE_PROBES = 6;
    private static final int QUICK_ACK = 12;

    private static final int NEVER_FRAGMENT = 2;

    private SocketPatches() {}

    @Patch("sun.nio.ch.Net")
    static final class Net {
        private static boolean isIPv6Available0() { return Addresses.HAS_IP6; }
        private static boolean isReusePortAvailable0() { return true; }
        private static int isExclusiveBindAvailable() { return -1; }
        static boolean shouldShutdownWriteBeforeClose() { return false; }
        private static boolean shouldSetBothIPv4AndIPv6Options0() { return true; }
        private static boolean canIPv6SocketJoinIPv4Group0() { return true; }
        private static boolean canJoin6WithIPv4Group0() { return false; }
        private static boolean canUseIPv6OptionsWithIPv4LocalAddress0() { return true; }
        static short pollinValue() { return OpenFile.READABLE; }
        static short polloutValue() { return OpenFile.WRITABLE; }
        static short pollconnValue() { return OpenFile.WRITABLE; }
        static short pollerrValue() { return 0x8; }
        static short pollhupValue() { return 0x10; }
        static short pollnvalValue() { return 0x20; }

        private static int socket0(boolean isIp6, boolean isStream, boolean reusesAddress, boolean unused) throws IOException {
            int socket = checked(Builtins.socketOpen(isIp6 ? Addresses.IP6 : Addresses.IP4, isStream));
            if (isIp6) {
                setOption(socket, IP6_LEVEL, IP6_ONLY, 0);
            }
            if (reusesAddress) {
                setOption(socket, SOCKET_LEVEL, REUSE_ADDRESS, 1);
            }
            if (!isStream) {
                // Only the groups that this socket joins, where the system is new enough to tell them apart.
                Builtins.socketOption(socket, IP4_LEVEL, IP4_ALL_GROUPS, true, new byte[4]);
                if (isIp6) {
                    Builtins.socketOption(socket, IP6_LEVEL, IP6_ALL_GROUPS, true, new byte[4]);
                    setOption(socket, IP6_LEVEL, IP6_GROUP_HOPS, 1);
                }
            }
            return socket;
        }

        private static byte[] encode(InetAddress host, int port, boolean isIp6) throws SocketException {
            if (!isIp6 && host instanceof java.net.Inet6Address) {
                throw new SocketException("Protocol family unavailable");
            }
            return Addresses.encode(host, port, isIp6);
        }

        private static void bind0(FileDescriptor socket, boolean isIp6, boolean unused, InetAddress host, int port) throws IOException {
            checked(Builtins.socketBind(number(socket), encode(host, port, isIp6)));
        }

        private static int connect0(boolean isIp6, FileDescriptor socket, InetAddress host, int port) throws IOException {
            return Sockets.connect(number(socket), encode(host, port, isIp6));
        }

        public static int accept(FileDescriptor listener, FileDescriptor accepted, InetSocketAddress[] peer) throws IOException {
            byte[] address = new byte[Addresses.IP6_SIZE];
            int result = Sockets.accept(listener, accepted, address);
            if (result > 0) {
                peer[0] = Addresses.decode(address);
            }
            return result;
        }

        static void shutdown(FileDescriptor socket, int how) throws IOException {
            int result = Builtins.socketShutdown(number(socket), how);
            checked(result == Errors.NOT_CONNECTED ? 0 : result);
        }

        static void listen(FileDescriptor socket, int backlog) throws IOException { checked(Builtins.socketListen(number(socket), backlog)); }
        public static InetSocketAddress localAddress(FileDescriptor socket) throws IOException { return Addresses.decode(Sockets.address(socket, false, Addresses.IP6_SIZE)); }
        static InetSocketAddress remoteAddress(FileDescriptor socket) throws IOException { return Addresses.decode(Sockets.address(socket, true, Addresses.IP6_SIZE)); }
        static int poll(FileDescriptor socket, int events, long millis) throws IOException { return Sockets.await(number(socket), events, millis); }
        public static boolean pollConnect(FileDescriptor socket, long millis) throws IOException { return Sockets.awaitConnection(number(socket), millis); }
        static int available(FileDescriptor socket) throws IOException { return checked((int) Builtins.fileAvailable(number(socket))); }

        static int sendOOB(FileDescriptor socket, byte value) throws IOException {
            int result = Builtins.socketSend(number(socket), new byte[] {value}, 0, 1, true, null);
            return result == Errors.AGAIN ? IOStatus.UNAVAILABLE : checked(result);
        }

        private static int getIntOption0(FileDescriptor socket, boolean unused, int level, int name) throws IOException {
            if (level == SOCKET_LEVEL && name == LINGER) {
                long linger = Builtins.bytesLoad(option(number(socket), level, name, 8), 0, 8);
                return (int) linger == 0 ? -1 : (int) (linger >>> 32);
            }
            // Linux doubles the size of a buffer, to allow for its own records.
            boolean isDoubled = level == SOCKET_LEVEL && (name == SEND_BUFFER || name == RECEIVE_BUFFER);
            return option(number(socket), level, name) / (isDoubled ? 2 : 1);
        }

        private static void setIntOption0(FileDescriptor socket, boolean unused, int level, int name, int value, boolean isIp6) throws IOException {
            if (level == SOCKET_LEVEL && name == LINGER) {
                setOption(number(socket), level, name, value < 0 ? 0 : 1, Math.max(value, 0));
            } else {
                setOption(number(socket), level, name, value);
            }
        }
    }

    @Patch("jdk.net.LinuxSocketOptions")
    static final class Extended {
        @Alias Extended() {}

        @Named("<clinit>")
        static void initialize() {}

        private static boolean keepAliveOptionsSupported0() { return true; }
        private static boolean quickAckSupported0() { return true; }
        private static boolean incomingNapiIdSupported0() { return true; }
        boolean peerCredentialsSupported() { return false; }
        private static void setTcpKeepAliveProbes0(int socket, int value) throws IOException { setOption(socket, TCP_LEVEL, KEEP_ALIVE_PROBES, value); }
        private static void setTcpKeepAliveTime0(int socket, int value) throws IOException { setOption(socket, TCP_LEVEL, KEEP_ALIVE_TIME, value); }
        private static void setTcpKeepAliveIntvl0(int socket, int value) throws IOException { setOption(socket, TCP_LEVEL, KEEP_ALIVE_INTERVAL, value); }
        private static void setQuickAck0(int socket, boolean isOn) throws IOException { setOption(socket, TCP_LEVEL, QUICK_ACK, isOn ? 1 : 0); }
        private static int getTcpKeepAliveProbes0(int socket) throws IOException { return option(socket, TCP_LEVEL, KEEP_ALIVE_PROBES); }
        private static int getTcpKeepAliveTime0(int socket) throws IOException { return option(socket, TCP_LEVEL, KEEP_ALIVE_TIME); }
        private static int getTcpKeepAliveIntvl0(int socket) throws IOException { return option(socket, TCP_LEVEL, KEEP_ALIVE_INTERVAL); }
        private static boolean getQuickAck0(int socket) throws IOException { return option(socket, TCP_LEVEL, QUICK_ACK) != 0; }
        private static int getIncomingNapiId0(int socket) throws IOException { return option(socket, SOCKET_LEVEL, QUEUE_ID); }

        private static void setIpDontFragment0(int socket, boolean isOn, boolean isIp6) throws IOException {
            if (isIp6) {
                setOption(socket, IP6_LEVEL, IP6_MTU_DISCOVERY, isOn ? NEVER_FRAGMENT : 0);
            }
            setOption(socket, IP4_LEVEL, IP4_MTU_DISCOVERY, isOn ? NEVER_FRAGMENT : 0);
        }

        private static boolean getIpDontFragment0(int socket, boolean isIp6) throws IOException {
            return option(socket, IP4_LEVEL, IP4_MTU_DISCOVERY) == NEVER_FRAGMENT;
        }
    }

    // The JDK finds these two by reflection, which would be linked for them alone.

    @Patch("jdk.net.ExtendedSocketOptions$PlatformSocketOptions")
    static final class Platform {
        private static Platform create() { return (Platform) (Object) new Extended(); }
    }

    @Patch("java.net.ProxySelector")
    static final class Proxies {
        @Alias private static volatile ProxySelector theProxySelector;

        @Named("<clinit>")
        static void initialize() { theProxySelector = new sun.net.spi.DefaultProxySelector(); }
    }

    @Patch("sun.net.spi.DefaultProxySelector")
    static final class DesktopProxies {
        private static boolean init() { return false; }
    }

    @Patch("sun.net.NetProperties")
    static final class Settings {
        @Alias private static Properties props;

        @Named("<clinit>")
        static void initialize() throws IOException {
            props = new Properties();
            props.load(Object.class.getResourceAsStream("/conf/net.properties"));
        }
    }

    /** These would switch a socket to InfiniBand's protocol. */
    @Patch("sun.net.NetHooks")
    static final class Hooks {
        public static void beforeTcpBind(FileDescriptor socket, InetAddress host, int port) {}
        public static void beforeTcpConnect(FileDescriptor socket, InetAddress host, int port) {}
    }

    /** JDK 17 still has its older sockets, behind a property. */
    @Patch("java.net.SocketImpl")
    static final class Older {
        static java.net.SocketImpl createPlatformSocketImpl(boolean isServer) { return new sun.nio.ch.NioSocketImpl(isServer); }
    }
}
