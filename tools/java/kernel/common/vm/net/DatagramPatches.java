package vm.net;

import static vm.net.Sockets.IP4_LEVEL;
import static vm.net.Sockets.IP6_LEVEL;
import static vm.net.Sockets.checked;
import static vm.net.Sockets.number;
import static vm.net.Sockets.setOption;

import java.io.FileDescriptor;
import java.io.IOException;
import java.net.PortUnreachableException;
import jdk.internal.misc.Unsafe;
import sun.nio.ch.IOStatus;
import vm.Builtins;
import vm.Errors;
import vm.Memory;
import vm.Patch;

/** The native half of datagrams and multicast groups. */
final class DatagramPatches {
    // Linux's numbers for options.
    private static final int IP4_INTERFACE = 32;
    private static final int IP4_JOIN = 35;
    private static final int IP4_LEAVE = 36;
    private static final int IP4_UNBLOCK = 37;
    private static final int IP4_BLOCK = 38;
    private static final int IP4_JOIN_SOURCE = 39;
    private static final int IP4_LEAVE_SOURCE = 40;
    private static final int IP6_INTERFACE = 17;
    private static final int IP6_JOIN = 20;
    private static final int IP6_LEAVE = 21;
    private static final int IP6_BLOCK = 43;
    private static final int IP6_UNBLOCK = 44;
    private static final int IP6_JOIN_SOURCE = 46;
    private static final int IP6_LEAVE_SOURCE = 47;

    /** The room for any address in a structure. */
    private static final int ANY_ADDRESS_SIZE = 128;

    private DatagramPatches() {}

    @Patch("sun.nio.ch.DatagramChannelImpl")
    static final class Channel {
        private static void disconnect0(FileDescriptor socket, boolean isIp6) throws IOException {
            checked(Builtins.socketConnect(number(socket), new byte[Addresses.IP6_SIZE]));
        }

        private static int receive0(FileDescriptor socket, long target, int room, long sender, boolean isConnected) throws IOException {
            byte[] address = new byte[Addresses.IP6_SIZE];
            int count;
            do {
                count = Builtins.socketReceive(number(socket), null, target, room, false, address);
            } while (count == Errors.REFUSED && !isConnected);
            if (count >= 0) {
                Memory.copy(address, Unsafe.ARRAY_BYTE_BASE_OFFSET, null, sender, address.length);
            }
            return status(count);
        }

        private static int send0(FileDescriptor socket, long source, int count, long receiver, int size) throws IOException {
            byte[] address = new byte[size];
            Memory.copy(null, receiver, address, Unsafe.ARRAY_BYTE_BASE_OFFSET, size);
            return status(Builtins.socketSend(number(socket), null, source, count, false, address));
        }

        private static int status(int result) throws IOException {
            if (result == Errors.REFUSED) {
                throw new PortUnreachableException();
            }
            return result == Errors.AGAIN ? IOStatus.UNAVAILABLE : checked(result);
        }
    }

    /** IPv4 addresses come as numbers, and go in the order of the network. */
    @Patch("sun.nio.ch.Net")
    static final class Groups {
        static void setInterface4(FileDescriptor socket, int local) throws IOException { setOption(number(socket), IP4_LEVEL, IP4_INTERFACE, Integer.reverseBytes(local)); }
        static int getInterface4(FileDescriptor socket) throws IOException { return Integer.reverseBytes(Sockets.option(number(socket), IP4_LEVEL, IP4_INTERFACE)); }
        static void setInterface6(FileDescriptor socket, int index) throws IOException { setOption(number(socket), IP6_LEVEL, IP6_INTERFACE, index); }
        static int getInterface6(FileDescriptor socket) throws IOException { return Sockets.option(number(socket), IP6_LEVEL, IP6_INTERFACE); }

        private static int joinOrDrop4(boolean joins, FileDescriptor socket, int group, int local, int source) throws IOException {
            return change4(socket, source == 0 ? (joins ? IP4_JOIN : IP4_LEAVE) : joins ? IP4_JOIN_SOURCE : IP4_LEAVE_SOURCE, group, local, source);
        }

        private static int blockOrUnblock4(boolean blocks, FileDescriptor socket, int group, int local, int source) throws IOException {
            return change4(socket, blocks ? IP4_BLOCK : IP4_UNBLOCK, group, local, source);
        }

        private static int change4(FileDescriptor socket, int option, int group, int local, int source) throws IOException {
            setOption(number(socket), IP4_LEVEL, option, Integer.reverseBytes(group), Integer.reverseBytes(local), Integer.reverseBytes(source));
            return 0;
        }

        private static int joinOrDrop6(boolean joins, FileDescriptor socket, byte[] group, int index, byte[] source) throws IOException {
            if (source != null) {
                return changeSource6(socket, joins ? IP6_JOIN_SOURCE : IP6_LEAVE_SOURCE, group, index, source);
            }
            byte[] request = java.util.Arrays.copyOf(group, group.length + 4);
            Builtins.bytesStore(request, group.length, 4, index);
            setOption(number(socket), IP6_LEVEL, joins ? IP6_JOIN : IP6_LEAVE, request);
            return 0;
        }

        static int blockOrUnblock6(boolean blocks, FileDescriptor socket, byte[] group, int index, byte[] source) throws IOException {
            return changeSource6(socket, blocks ? IP6_BLOCK : IP6_UNBLOCK, group, index, source);
        }

        private static int changeSource6(FileDescriptor socket, int option, byte[] group, int index, byte[] source) throws IOException {
            byte[] request = new byte[8 + 2 * ANY_ADDRESS_SIZE];
            Builtins.bytesStore(request, 0, 4, index);
            System.arraycopy(Addresses.encode(group, 0, 0, true), 0, request, 8, Addresses.IP6_SIZE);
            System.arraycopy(Addresses.encode(source, 0, 0, true), 0, request, 8 + ANY_ADDRESS_SIZE, Addresses.IP6_SIZE);
            setOption(number(socket), IP6_LEVEL, option, request);
            return 0;
        }
    }

    /** JDK 17 still has its older sockets, behind a property. */
    @Patch("java.net.DatagramSocket")
    static final class Older {
        private static boolean usePlainDatagramSocketImpl() { return false; }
    }
}
