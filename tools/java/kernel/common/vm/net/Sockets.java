package vm.net;

import java.io.FileDescriptor;
import java.io.IOException;
import java.net.BindException;
import java.net.ConnectException;
import java.net.NoRouteToHostException;
import java.net.ProtocolException;
import java.net.SocketException;
import sun.nio.ch.IOStatus;
import vm.Builtins;
import vm.Errors;
import vm.OpenFile;

/**
 * The socket built-ins, with their results as the JDK's code expects them. No socket ever blocks: that code waits
 * and tries again whenever it is told that one is not ready.
 */
final class Sockets {
    static final int SOCKET_LEVEL = 1;
    static final int IP4_LEVEL = 0;
    static final int IP6_LEVEL = 41;
    static final int TCP_LEVEL = 6;

    private static final int PENDING_ERROR = 4;
    private static final int HUNG_UP = 0x10;

    private Sockets() {}

    static int number(FileDescriptor descriptor) {
        return descriptor.file.result();
    }

    static int checked(int result) throws IOException {
        if (result >= 0) {
            return result;
        }
        String text = Builtins.errorText(result);
        throw switch (result) {
            case Errors.PROTOCOL -> new ProtocolException(text);
            case Errors.REFUSED, Errors.TIMED_OUT, Errors.NOT_CONNECTED -> new ConnectException(text);
            case Errors.HOST_UNREACHABLE -> new NoRouteToHostException(text);
            case Errors.ADDRESS_IN_USE, Errors.ADDRESS_NOT_AVAILABLE, Errors.ACCESS -> new BindException(text);
            default -> new SocketException(text);
        };
    }

    /** Gives 1, or that the connection is under way. */
    static int connect(int socket, byte[] address) throws IOException {
        int result = Builtins.socketConnect(socket, address);
        return result == Errors.IN_PROGRESS ? IOStatus.UNAVAILABLE : checked(result) + 1;
    }

    static boolean awaitConnection(int socket, long millis) throws IOException {
        int events = await(socket, OpenFile.WRITABLE, millis);
        if (events != 0) {
            checked(-option(socket, SOCKET_LEVEL, PENDING_ERROR));
            checked((events & HUNG_UP) != 0 ? Errors.NOT_CONNECTED : 0);
        }
        return events != 0;
    }

    /** Gives no events for a socket that is being closed. */
    static int await(int socket, int events, long millis) throws IOException {
        int limit = (int) Math.min(millis, Integer.MAX_VALUE);
        int found = limit != 0 && Aside.isNeeded() ? Aside.call(() -> Builtins.fileAwait(socket, events, limit)) : Builtins.fileAwait(socket, events, limit);
        return found == Errors.BAD_FILE ? 0 : checked(found);
    }

    /** Gives 1, or that no connection is waiting. */
    static int accept(FileDescriptor listener, FileDescriptor accepted, byte[] peer) throws IOException {
        int result;
        do {
            result = Builtins.socketAccept(number(listener), peer);
        } while (result == Errors.ABORTED);
        if (result == Errors.AGAIN) {
            return IOStatus.UNAVAILABLE;
        }
        accepted.file = new OpenFile((int) OpenFile.checked(result));
        return 1;
    }

    static byte[] address(FileDescriptor socket, boolean ofPeer, int size) throws IOException {
        byte[] address = new byte[size];
        checked(Builtins.socketAddress(number(socket), ofPeer, address));
        return address;
    }

    static int option(int socket, int level, int name) throws IOException {
        return (int) Builtins.bytesLoad(option(socket, level, name, 4), 0, 4);
    }

    static byte[] option(int socket, int level, int name, int size) throws IOException {
        byte[] value = new byte[size];
        checked(Builtins.socketOption(socket, level, name, false, value));
        return value;
    }

    /** Sets an option whose value is a structure of {@code int}s. */
    static void setOption(int socket, int level, int name, int... fields) throws IOException {
        byte[] value = new byte[4 * fields.length];
        Builtins.memoryCopy(fields, 0, value, 0, value.length, 1);
        setOption(socket, level, name, value);
    }

    static void setOption(int socket, int level, int name, byte[] value) throws IOException {
        checked(Builtins.socketOption(socket, level, name, true, value));
    }
}
