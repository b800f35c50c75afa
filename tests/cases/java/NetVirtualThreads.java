// jdk: 21
// flags: -Djdk.virtualThreadScheduler.parallelism=1
// Virtual threads give up their one carrier on sockets, pipes and a child's streams, and wake on closing and interrupts.
import java.io.*;
import java.net.*;
import java.nio.ByteBuffer;
import java.nio.channels.*;
import java.util.*;
import java.util.concurrent.*;

public class NetVirtualThreads {
    static final InetAddress LOOPBACK = InetAddress.getLoopbackAddress();
    static final ExecutorService THREADS = Executors.newVirtualThreadPerTaskExecutor();

    interface Disturbance {
        void apply(Thread blocked) throws IOException;
    }

    static void disturb(String what, Callable<?> blocked, Disturbance disturbance) throws Exception {
        FutureTask<?> task = new FutureTask<>(blocked);
        Thread thread = Thread.startVirtualThread(task);
        // JDK 21 leaves a thread that selects on its carrier.
        for (int tries = 0; thread.getState() != Thread.State.WAITING && (tries < 40 || !what.equals("selector")); tries++) {
            Thread.sleep(5);
        }
        disturbance.apply(thread);
        try {
            System.out.println(what + ": " + task.get());
        } catch (ExecutionException failure) {
            System.out.println(what + ": " + failure.getCause());
        }
    }

    static void echo() throws Exception {
        try (ServerSocket server = new ServerSocket(0, 100, LOOPBACK)) {
            THREADS.submit(() -> {
                while (true) {
                    Socket peer = server.accept();
                    THREADS.submit(() -> { try (peer) { return peer.getInputStream().transferTo(peer.getOutputStream()); } });
                }
            });
            // The second round gets the numbers of the first one's sockets.
            for (int round = 0; round < 2; round++) {
                List<Callable<Long>> clients = new ArrayList<>();
                for (int i = 0; i < 30; i++) {
                    int size = i == 0 ? 8_000_000 : i;
                    clients.add(() -> {
                        try (Socket socket = new Socket(LOOPBACK, server.getLocalPort())) {
                            THREADS.submit(() -> { socket.getOutputStream().write(new byte[size]); socket.shutdownOutput(); return null; });
                            return socket.getInputStream().transferTo(OutputStream.nullOutputStream());
                        }
                    });
                }
                System.out.println("echoed " + THREADS.invokeAll(clients).stream().mapToLong(Future::resultNow).sum());
            }
        }
    }

    public static void main(String[] args) throws Exception {
        echo();
        try (ServerSocket server = new ServerSocket(0, 5, LOOPBACK); Socket first = new Socket(LOOPBACK, server.getLocalPort()); Socket second = new Socket(LOOPBACK, server.getLocalPort())) {
            first.setSoTimeout(20);
            THREADS.submit(() -> { try { first.getInputStream().read(); } catch (IOException late) { System.out.println(late); } }).get();
            first.setSoTimeout(0);
            disturb("closed", () -> first.getInputStream().read(), thread -> first.close());
            disturb("interrupted", () -> second.getInputStream().read(), Thread::interrupt);
        }
        Pipe pipe = Pipe.open();
        disturb("pipe", () -> pipe.source().read(ByteBuffer.allocate(9)), thread -> pipe.sink().write(ByteBuffer.allocate(4)));
        disturb("pipe", () -> pipe.source().read(ByteBuffer.allocate(9)), Thread::interrupt);
        Selector selector = Selector.open();
        disturb("selector", selector::select, thread -> selector.wakeup());
        disturb("selector", selector::select, Thread::interrupt);
        System.out.println(THREADS.submit(() -> selector.select(20) + " " + InetAddress.getByName("localhost")).get());

        Process child = new ProcessBuilder("cat").start();
        Future<Long> copied = THREADS.submit(() -> child.getInputStream().transferTo(OutputStream.nullOutputStream()));
        THREADS.submit(() -> { try (OutputStream input = child.getOutputStream()) { input.write(new byte[1_000_000]); } return null; });
        System.out.println("through a child " + copied.get() + ", status " + child.waitFor());
    }
}
