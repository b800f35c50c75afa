package vm.net;

import java.io.FileDescriptor;
import java.io.IOException;
import java.net.SocketException;
import java.net.UnixDomainSocketAddress;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.concurrent.locks.LockSupport;
import vm.Builtins;
import vm.Errors;
import vm.Patch;

/** The native half of Unix-domain channels. An address is two bytes for its family, and a path that ends in 0. */
@Patch("sun.nio.ch.UnixDomainSockets")
final class UnixSocketPatch {
    private static final int PATH = 2;
    private static final int SIZE = 110;
    private static final long RETRY_NANOS = 1_000_000;

    private static boolean init() { return true; }
    private static int socket0() throws IOException { return Sockets.checked(Builtins.socketOpen(Addresses.UNIX, true)); }
    static byte[] getPathBytes(Path path) { return path.toString().getBytes(StandardCharsets.UTF_8); }
    private static byte[] localAddress0(FileDescriptor socket) throws IOException { return decode(Sockets.address(socket, false, SIZE)); }
    private static void bind0(FileDescriptor socket, byte[] path) throws IOException { Sockets.checked(Builtins.socketBind(Sockets.number(socket), encode(path))); }

    static UnixDomainSocketAddress generateTempName() {
        String folder = System.getProperty("jdk.net.unixdomain.tmpdir", "/tmp");
        return UnixDomainSocketAddress.of(folder + "/socket_" + new java.security.SecureRandom().nextInt(Integer.MAX_VALUE));
    }

    /** Linux refuses a connection for which the listener has no room yet, and has no event for when it does. */
    private static int connect0(FileDescriptor socket, byte[] path) throws IOException {
        int result;
        while ((result = Builtins.socketConnect(Sockets.number(socket), encode(path))) == Errors.AGAIN
                && (!socket.isNonBlocking || Thread.currentThread().isVirtual()) && !Thread.currentThread().isInterrupted()) {
            LockSupport.parkNanos(RETRY_NANOS);
        }
        return Sockets.checked(result) + 1;
    }

    private static int accept0(FileDescriptor listener, FileDescriptor accepted, Object[] peer) throws IOException {
        byte[] address = new byte[SIZE];
        int result = Sockets.accept(listener, accepted, address);
        peer[0] = decode(address);
        return result;
    }

    private static byte[] encode(byte[] path) throws SocketException {
        if (PATH + path.length + 1 >= SIZE) {
            throw new SocketException("Unix domain path too long");
        }
        byte[] address = new byte[SIZE];
        address[0] = Addresses.UNIX;
        System.arraycopy(path, 0, address, PATH, path.length);
        return address;
    }

    private static byte[] decode(byte[] address) {
        int end = PATH;
        while (end < address.length && address[end] != 0) {
            end++;
        }
        return Arrays.copyOfRange(address, PATH, end);
    }
}
