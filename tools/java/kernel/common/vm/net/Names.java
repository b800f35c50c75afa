package vm.net;

import java.io.IOException;
import java.net.ConnectException;
import java.net.InetAddress;
import java.net.UnknownHostException;
import java.util.ArrayList;
import java.util.List;
import vm.Builtins;
import vm.Errors;
import vm.Patch;
import vm.SystemProperties;
import vm.Text;

/** Looking up hosts, with the system's resolver. */
final class Names {
    // The flags of the JDK's LookupPolicy.
    private static final int IP4 = 1;
    private static final int IP6 = 2;
    private static final int IP4_FIRST = 4;
    private static final int IP6_FIRST = 8;

    private static final int ECHO_PORT = 7;

    private Names() {}

    private static InetAddress[] addresses(String name, int policy) throws UnknownHostException {
        String found = Aside.call(() -> Builtins.hostAddresses(name));
        List<InetAddress> addresses = new ArrayList<>();
        int preferred = 0;
        for (String line : found.endsWith("\n") ? Text.split(found, '\n') : new ArrayList<String>()) {
            byte[] bytes = Addresses.parse(line);
            InetAddress address = InetAddress.getByAddress(name, bytes);
            if ((policy & (bytes.length == 4 ? IP4 : IP6)) != 0 && !addresses.contains(address)) {
                addresses.add((policy & (bytes.length == 4 ? IP4_FIRST : IP6_FIRST)) != 0 ? preferred++ : addresses.size(), address);
            }
        }
        if (addresses.isEmpty()) {
            throw new UnknownHostException(name + ": " + (found.endsWith("\n") ? "No address associated with hostname" : found));
        }
        return addresses.toArray(new InetAddress[0]);
    }

    private static String name(byte[] host) throws UnknownHostException {
        String name = Aside.call(() -> Builtins.hostName(Addresses.encode(host, 0, 0, false)));
        if (name == null) {
            throw new UnknownHostException();
        }
        return name;
    }

    /** A host that refuses a connection has been reached too. */
    private static boolean isReachable(byte[] host, int scope, int millis, byte[] local) throws IOException {
        int socket = Sockets.checked(Builtins.socketOpen(host.length == 4 ? Addresses.IP4 : Addresses.IP6, true));
        try {
            if (local != null) {
                Sockets.checked(Builtins.socketBind(socket, Addresses.encode(local, scope, 0, false)));
            }
            return Sockets.connect(socket, Addresses.encode(host, scope, ECHO_PORT, false)) > 0 || Sockets.awaitConnection(socket, millis);
        } catch (IOException failure) {
            return failure instanceof ConnectException && Builtins.errorText(Errors.REFUSED).equals(failure.getMessage());
        } finally {
            Builtins.fileClose(socket);
        }
    }

    @Patch("java.net.Inet4AddressImpl")
    static final class Version4 {
        public String getLocalHostName() { return Builtins.hostProperty("host.name"); }
        public InetAddress[] lookupAllHostAddr(String name) throws UnknownHostException { return addresses(name, IP4); }
        public String getHostByAddr(byte[] host) throws UnknownHostException { return name(host); }
        private boolean isReachable0(byte[] host, int millis, byte[] local, int hops) throws IOException { return isReachable(host, 0, millis, local); }
    }

    @Patch("java.net.Inet6AddressImpl")
    static final class Version6 {
        public String getLocalHostName() { return Builtins.hostProperty("host.name"); }
        private InetAddress[] lookupAllHostAddr(String name, int policy) throws UnknownHostException { return addresses(name, policy); }
        public String getHostByAddr(byte[] host) throws UnknownHostException { return name(host); }

        /** JDK 17 has no policies. */
        public InetAddress[] lookupAllHostAddr(String name) throws UnknownHostException {
            String preference = SystemProperties.get("java.net.preferIPv6Addresses");
            return addresses(name, IP4 | IP6 | ("true".equalsIgnoreCase(preference) ? IP6_FIRST : "system".equalsIgnoreCase(preference) ? 0 : IP4_FIRST));
        }

        private boolean isReachable0(byte[] host, int scope, int millis, byte[] local, int hops, int localScope) throws IOException {
            return isReachable(host, Math.max(scope, 0), millis, local);
        }
    }

    @Patch("java.net.InetAddressImpl")
    private interface Version {}

    @Patch("java.net.spi.InetAddressResolver")
    private interface Resolver {}

    @Patch("java.net.InetAddress")
    static final class Address {
        @vm.Alias private static Resolver BUILTIN_RESOLVER;

        private static boolean isIPv4Available() { return true; }
        private static boolean isIPv6Supported() { return Addresses.HAS_IP6; }
        private static Resolver resolver() { return BUILTIN_RESOLVER; }
    }

    /** JDK 17 would use reflection. */
    @Patch("java.net.InetAddressImplFactory")
    static final class Factory {
        static Version create() { return (Version) (Addresses.HAS_IP6 ? new Version6() : new Version4()); }
    }
}
