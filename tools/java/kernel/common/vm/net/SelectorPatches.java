package vm.net;

import java.io.FileDescriptor;
import java.io.IOException;
import java.nio.channels.spi.AsynchronousChannelProvider;
import java.nio.channels.spi.SelectorProvider;
import sun.nio.ch.IOStatus;
import sun.nio.ch.Poller;
import vm.Builtins;
import vm.Errors;
import vm.Named;
import vm.Needs;
import vm.OpenFile;
import vm.Patch;

/** The native half of selectors, pipes and asynchronous channels, and of closing any channel. */
final class SelectorPatches {
    private SelectorPatches() {}

    @Patch("java.nio.channels.spi.SelectorProvider")
    static final class Selectable {
        public static SelectorProvider provider() { return sun.nio.ch.DefaultSelectorProvider.get(); }
    }

    @Patch("java.nio.channels.spi.AsynchronousChannelProvider$ProviderHolder")
    static final class Asynchronous {
        private static AsynchronousChannelProvider loadProviderFromProperty() { return null; }
        private static AsynchronousChannelProvider loadProviderAsService() { return null; }
    }

    @Patch("sun.nio.ch.EPollSelectorProvider")
    static final class Inheritance {
        public java.nio.channels.Channel inheritedChannel() { return null; }
    }

    @Patch("sun.nio.ch.UnixAsynchronousSocketChannelImpl")
    static final class Connecting {
        private static void checkConnect(int socket) throws IOException { Sockets.awaitConnection(socket, 0); }
    }

    @Patch("sun.nio.ch.EPoll")
    static final class Sets {
        private static int eventSize() { return 8; }
        private static int eventsOffset() { return 0; }
        private static int dataOffset() { return 4; }
        static int create() throws IOException { return (int) OpenFile.checked(Builtins.eventsOpen()); }
        static int ctl(int set, int change, int file, int events) { return -Builtins.eventsWatch(set, change, file, events); }

        static int wait(int set, long address, int most, int millis) throws IOException {
            // JDK 21 would let a virtual thread wait in the system. Told of an interruption, it asks again.
            boolean parks = millis != 0 && Needs.virtualThreads() && Thread.currentThread().isVirtual();
            int count = Builtins.eventsWait(set, null, address, most, parks ? 0 : millis);
            if (Needs.virtualThreads() && parks && count == 0) {
                Poller.poll(set, OpenFile.READABLE, Math.max(millis, 0) * 1_000_000L, () -> true);
                return IOStatus.INTERRUPTED;
            }
            return count == Errors.INTERRUPTED ? IOStatus.INTERRUPTED : (int) OpenFile.checked(count);
        }
    }

    @Patch("sun.nio.ch.EventFD")
    static final class Counter {
        private static final byte[] ONE = {1, 0, 0, 0, 0, 0, 0, 0};

        private static int eventfd0() throws IOException { return (int) OpenFile.checked(Builtins.eventsCounter()); }
        private static int set0(int counter) throws IOException { return (int) OpenFile.checked(Builtins.fileWriteSome(counter, ONE, 0, ONE.length)); }
    }

    @Patch("sun.nio.ch.IOUtil")
    static final class Descriptors {
        /** Takes the bytes that only served to wake a thread. */
        private static final byte[] DISCARDED = new byte[16];

        public static int fdVal(FileDescriptor descriptor) { return Sockets.number(descriptor); }
        static void setfdVal(FileDescriptor descriptor, int number) { descriptor.file = new OpenFile(number); }
        public static void configureBlocking(FileDescriptor descriptor, boolean blocks) { descriptor.isNonBlocking = !blocks; }
        /** Only sizes the batch of events that a selector takes. */
        static int fdLimit() { return 256; }
        static long makePipe(boolean blocks) throws IOException { return Long.rotateLeft(OpenFile.checked(Builtins.filePipe()), 32); }
        static int write1(int pipe, byte value) throws IOException { return (int) OpenFile.checked(Builtins.fileWrite(pipe, new byte[] {value}, 0, 1)) + 1; }
        static int drain1(int pipe) throws IOException { return (int) OpenFile.checked(Builtins.fileRead(pipe, DISCARDED, 0, 1)); }
        static boolean drain(int counter) { return Builtins.fileReadSome(counter, DISCARDED, 0, DISCARDED.length) > 0; }
    }

    /** Ending a file's waits is all that it takes to wake a thread, so none needs a number or a signal. */
    @Patch("sun.nio.ch.NativeThread")
    static final class Threads {
        @vm.Alias static native long current$original();

        public static long current() { return vm.Intrinsics.featureVersion() < 21 ? 1 : current$original(); }
        private static long current0() { return 1; }
        public static void signal(long thread) {}
        private static boolean supportPendingSignals0() { return false; }
    }

    @Patch("sun.nio.ch.UnixDispatcher")
    static final class Closing {
        static void close0(FileDescriptor descriptor) throws IOException { descriptor.file.close(); }
        static void preClose0(FileDescriptor descriptor) { Builtins.fileEndWaits(Sockets.number(descriptor)); }
    }

    /** JDK 17 has those two here. */
    @Patch("sun.nio.ch.FileDispatcherImpl")
    static final class ClosingFiles {
        @Named("<clinit>")
        static void initialize() {}

        void close(FileDescriptor descriptor) throws IOException { close0(descriptor); }
        static void close0(FileDescriptor descriptor) throws IOException { descriptor.file.close(); }
        static void preClose0(FileDescriptor descriptor) { Builtins.fileEndWaits(Sockets.number(descriptor)); }
        /** JDK 21 has none, and would wake a thread at a pipe by a signal alone. */
        void preClose(FileDescriptor descriptor) { preClose0(descriptor); }
        static void closeIntFD(int number) throws IOException { new OpenFile(number).close(); }
    }
}
