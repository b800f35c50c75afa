package vm.net;

import java.net.Inet6Address;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.UnknownHostException;
import java.util.Arrays;
import vm.Builtins;
import vm.Patch;
import vm.SystemProperties;

/** Internet addresses as Linux's {@code sockaddr_in} and {@code sockaddr_in6}. */
final class Addresses {
    static final int UNIX = 1;
    static final int IP4 = 2;
    static final int IP6 = 10;

    static final int IP4_SIZE = 16;
    static final int IP6_SIZE = 28;

    // Where the fields are.
    private static final int PORT = 2;
    private static final int IP4_HOST = 4;
    private static final int FLOW = 4;
    private static final int IP6_HOST = 8;
    private static final int SCOPE = 24;

    /** Whether this host has an IPv6 address, and the program was not told to do without. */
    static final boolean HAS_IP6 = !"true".equalsIgnoreCase(SystemProperties.get("java.net.preferIPv4Stack")) && hasContents("/proc/net/if_inet6");

    private Addresses() {}

    private static boolean hasContents(String path) {
        int file = Builtins.fileOpen(path, vm.OpenFile.READ);
        boolean isFilled = Builtins.fileRead(file, new byte[1], 0, 1) > 0;
        Builtins.fileClose(file);
        return isFilled;
    }

    static byte[] encode(InetAddress host, int port, boolean asIp6) {
        return encode(host.getAddress(), host instanceof Inet6Address scoped ? scoped.getScopeId() : 0, port, asIp6);
    }

    static byte[] encode(byte[] host, int scope, int port, boolean asIp6) {
        boolean isIp6 = asIp6 || host.length > 4;
        byte[] address = new byte[isIp6 ? IP6_SIZE : IP4_SIZE];
        address[0] = (byte) (isIp6 ? IP6 : IP4);
        address[PORT] = (byte) (port >> 8);
        address[PORT + 1] = (byte) port;
        System.arraycopy(host, 0, address, isIp6 ? SCOPE - host.length : IP4_HOST, host.length);
        if (isIp6) {
            Builtins.bytesStore(address, SCOPE, 4, scope);
            // An IPv4 address is marked as such, but for the wildcard, which stands for both kinds.
            if (host.length == 4 && Builtins.bytesLoad(host, 0, 4) != 0) {
                Builtins.bytesStore(address, SCOPE - 6, 2, 0xffff);
            }
        }
        return address;
    }

    static InetSocketAddress decode(byte[] address) throws UnknownHostException {
        boolean isIp6 = address[0] == IP6;
        byte[] host = isIp6 ? Arrays.copyOfRange(address, IP6_HOST, SCOPE) : Arrays.copyOfRange(address, IP4_HOST, IP4_HOST + 4);
        int scope = isIp6 ? (int) Builtins.bytesLoad(address, SCOPE, 4) : 0;
        return new InetSocketAddress(scope != 0 ? Inet6Address.getByAddress(null, host, scope) : InetAddress.getByAddress(host),
                (address[PORT] & 0xff) << 8 | address[PORT + 1] & 0xff);
    }

    /** The bytes that a {@code host_} built-in has spelt out; none for a dash. */
    static byte[] parse(String hexadecimal) {
        byte[] bytes = new byte[hexadecimal.length() / 2];
        for (int i = 0; i < bytes.length; i++) {
            bytes[i] = (byte) Integer.parseInt(hexadecimal, 2 * i, 2 * i + 2, 16);
        }
        return bytes;
    }

    /** The JDK lays out the addresses of datagrams itself. */
    @Patch("sun.nio.ch.NativeSocketAddress")
    static final class Layout {
        private static int AFINET() { return IP4; }
        private static int AFINET6() { return IP6; }
        private static int sizeofSockAddr4() { return IP4_SIZE; }
        private static int sizeofSockAddr6() { return IP6_SIZE; }
        private static int sizeofFamily() { return 2; }
        private static int offsetFamily() { return 0; }
        private static int offsetSin4Port() { return PORT; }
        private static int offsetSin4Addr() { return IP4_HOST; }
        private static int offsetSin6Port() { return PORT; }
        private static int offsetSin6Addr() { return IP6_HOST; }
        private static int offsetSin6ScopeId() { return SCOPE; }
        private static int offsetSin6FlowInfo() { return FLOW; }
    }
}
