// Selectors, scattering and gathering, pipes, Unix-domain and asynchronous channels, and interrupts of blocked ones.
import java.io.*;
import java.net.*;
import java.nio.ByteBuffer;
import java.nio.channels.*;
import java.nio.file.*;
import java.util.*;
import java.util.concurrent.*;
import java.util.zip.CRC32;

public class NetChannels {
    static final InetSocketAddress ANY_PORT = new InetSocketAddress(InetAddress.getLoopbackAddress(), 0);

    static ByteBuffer filled(int size, boolean isDirect) {
        byte[] bytes = new byte[size];
        Arrays.fill(bytes, (byte) size);
        Arrays.fill(bytes, size / 2, size, (byte) (size >> 3));
        return (isDirect ? ByteBuffer.allocateDirect(size) : ByteBuffer.allocate(size + 3).position(3).slice()).put(bytes).flip();
    }

    static ByteBuffer[] parts() {
        return new ByteBuffer[] {filled(10, false), filled(0, true), filled(70_000, true).asReadOnlyBuffer(), filled(40_000, false).asReadOnlyBuffer(), filled(6_000_000, false), filled(1, true)};
    }

    static String drain(ScatteringByteChannel source) throws IOException {
        ByteBuffer[] targets = {ByteBuffer.allocate(7), ByteBuffer.allocateDirect(30_000), ByteBuffer.allocate(50_000)};
        CRC32 sum = new CRC32();
        long total = 0;
        for (long count; (count = source.read(targets)) >= 0; total += count) {
            for (ByteBuffer target : targets) {
                sum.update(target.flip());
                target.clear();
            }
        }
        return total + " bytes, sum " + sum.getValue();
    }

    static <T> FutureTask<T> inThread(Callable<T> work) {
        FutureTask<T> task = new FutureTask<>(work);
        new Thread(task).start();
        return task;
    }

    static void interrupt(String what, Channel channel, Callable<?> blocked) throws Exception {
        Thread thread = new Thread(() -> {
            try {
                System.out.println(what + ": " + blocked.call());
            } catch (Exception failure) {
                System.out.println(what + ": " + failure + ", interrupted " + Thread.interrupted());
            }
        });
        thread.start();
        Thread.sleep(100);
        thread.interrupt();
        thread.join();
        System.out.println("  open " + (channel == null || channel.isOpen()));
    }

    static void selecting() throws Exception {
        try (Selector selector = Selector.open(); ServerSocketChannel server = ServerSocketChannel.open().bind(ANY_PORT); SocketChannel client = SocketChannel.open()) {
            server.configureBlocking(false).register(selector, SelectionKey.OP_ACCEPT);
            System.out.println("idle " + selector.selectNow() + " " + selector.select(10) + " " + selector.wakeup().select() + " " + server.accept());
            client.configureBlocking(false);
            client.register(selector, client.connect(server.getLocalAddress()) ? SelectionKey.OP_WRITE : SelectionKey.OP_CONNECT);
            ByteBuffer[] parts = parts();
            FutureTask<String> received = null;
            while (client.isOpen() || received == null) {
                selector.select();
                for (SelectionKey key : selector.selectedKeys()) {
                    if (key.isAcceptable()) {
                        SocketChannel peer = server.accept();
                        received = inThread(() -> { try (peer) { return drain(peer); } });
                    } else if (key.isConnectable() && client.finishConnect()) {
                        key.interestOps(SelectionKey.OP_WRITE);
                    } else if (client.write(parts) >= 0 && !parts[parts.length - 1].hasRemaining()) {
                        client.close();
                    }
                }
                selector.selectedKeys().clear();
            }
            selector.selectNow();
            System.out.println("selected " + received.get() + ", keys " + selector.keys().size());
            interrupt("selecting", null, selector::select);
        }
    }

    static void blocking(ServerSocketChannel server) throws Exception {
        try (SocketChannel client = SocketChannel.open(server.getLocalAddress()); SocketChannel peer = server.accept()) {
            FutureTask<String> received = inThread(() -> drain(peer));
            System.out.println("blocking writes " + client.write(filled(5_000_000, true)) + " " + client.write(parts()));
            Path file = Files.write(Path.of("sent.bin"), new byte[200_000]);
            try (FileChannel source = FileChannel.open(file)) {
                System.out.println("transferred " + source.transferTo(1000, 150_000, client));
            }
            client.shutdownOutput();
            System.out.println("received " + received.get());
            interrupt("reading", client, () -> client.read(ByteBuffer.allocate(1)));
        }
        interrupt("accepting", server, server::accept);
    }

    static void pipes() throws Exception {
        Pipe pipe = Pipe.open();
        FutureTask<String> received = inThread(() -> drain(pipe.source()));
        System.out.println("piped " + pipe.sink().write(parts()));
        pipe.sink().close();
        System.out.println(received.get());
        Pipe full = Pipe.open();
        try (Selector selector = Selector.open()) {
            full.source().configureBlocking(false).register(selector, SelectionKey.OP_READ);
            System.out.println("empty " + full.source().read(ByteBuffer.allocate(1)) + " " + selector.selectNow());
            interrupt("filling", full.sink(), () -> { while (true) full.sink().write(ByteBuffer.allocate(50_000)); });
        }
    }

    static void datagrams() throws Exception {
        try (DatagramChannel left = DatagramChannel.open(StandardProtocolFamily.INET).bind(ANY_PORT); DatagramChannel right = DatagramChannel.open().bind(ANY_PORT)) {
            left.connect(right.getLocalAddress());
            System.out.println("one datagram " + left.write(new ByteBuffer[] {filled(10, false), filled(20, true)}));
            ByteBuffer target = ByteBuffer.allocateDirect(100);
            System.out.println(right.receive(target).equals(left.getLocalAddress()) + " " + target.position());
            interrupt("receiving", right, () -> right.receive(target));
            left.write(filled(1, false));
            try {
                left.read(target);
            } catch (PortUnreachableException expected) {
                System.out.println("nobody there");
            }
        }
    }

    static void asynchronous() throws Exception {
        AsynchronousChannelGroup group = AsynchronousChannelGroup.withFixedThreadPool(2, Executors.defaultThreadFactory());
        try (var server = AsynchronousServerSocketChannel.open(group).bind(ANY_PORT); var client = AsynchronousSocketChannel.open()) {
            Future<AsynchronousSocketChannel> accepted = server.accept();
            client.connect(server.getLocalAddress()).get();
            Future<Integer> read = accepted.get().read(ByteBuffer.allocate(100));
            System.out.println("asynchronous " + client.write(filled(42, false)).get() + " " + read.get());
            accepted.get().close();
            System.out.println("then " + client.read(ByteBuffer.allocate(1)).get());
        }
        group.shutdown();
        System.out.println("group ended " + group.awaitTermination(60, TimeUnit.SECONDS));
    }

    static void fifo() throws Exception {
        new ProcessBuilder("mkfifo", "fifo").start().waitFor();
        try (FileChannel channel = FileChannel.open(Path.of("fifo"), StandardOpenOption.READ, StandardOpenOption.WRITE)) {
            System.out.println("fifo " + channel.write(filled(9, true)) + " " + channel.read(ByteBuffer.allocateDirect(20)));
            interrupt("fifo", channel, () -> channel.read(ByteBuffer.allocate(1)));
        }
    }

    public static void main(String[] args) throws Exception {
        selecting();
        blocking(ServerSocketChannel.open().bind(ANY_PORT));
        ServerSocketChannel local = ServerSocketChannel.open(StandardProtocolFamily.UNIX).bind(UnixDomainSocketAddress.of("test.socket"));
        System.out.println("bound to " + local.getLocalAddress());
        blocking(local);
        pipes();
        datagrams();
        asynchronous();
        fifo();
    }
}
