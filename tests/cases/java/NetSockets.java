// Streams and datagrams over loopback: addresses, options, time limits, failures, and closing under a blocked thread.
import java.io.*;
import java.net.*;
import java.util.*;
import java.util.concurrent.*;

public class NetSockets {
    static final InetAddress LOOPBACK = InetAddress.getLoopbackAddress();

    static void show(String what, Callable<?> work) {
        try {
            System.out.println(what + ": " + work.call());
        } catch (Exception failure) {
            System.out.println(what + ": " + failure);
        }
    }

    /** Closes something while another thread is blocked on it, or is about to be. */
    static void closeUnder(String what, Closeable resource, Callable<?> blocked) throws Exception {
        FutureTask<?> task = new FutureTask<>(blocked);
        new Thread(task).start();
        Thread.sleep(100);
        resource.close();
        try {
            System.out.println(what + ": " + task.get());
        } catch (ExecutionException failure) {
            System.out.println(what + ": " + failure.getCause().getClass());
        }
    }

    static void names() throws Exception {
        System.out.println(LOOPBACK + " " + InetAddress.getByName("localhost") + " " + InetAddress.getByName("::1") + " " + InetAddress.getByName("::ffff:127.0.0.2"));
        System.out.println(InetAddress.getByName("127.0.0.1").getCanonicalHostName() + " " + new InetSocketAddress("localhost", 80));
        NetworkInterface loopback = NetworkInterface.getByInetAddress(LOOPBACK);
        System.out.println(loopback + " up " + loopback.isUp() + " loopback " + loopback.isLoopback() + " hardware " + loopback.getHardwareAddress()
                + " mtu " + (loopback.getMTU() > 1000) + " " + loopback.equals(NetworkInterface.getByIndex(loopback.getIndex())) + " " + NetworkInterface.getByName("absent"));
        System.out.println(loopback.getInterfaceAddresses().stream().filter(it -> it.getAddress().equals(LOOPBACK)).toList());
    }

    static void streams() throws Exception {
        try (ServerSocket server = new ServerSocket(0, 5, LOOPBACK)) {
            show("taken", () -> new ServerSocket(server.getLocalPort(), 5, LOOPBACK).getClass());
            server.setSoTimeout(20);
            show("nobody", server::accept);
            server.setSoTimeout(0);
            try (Socket client = new Socket(LOOPBACK, server.getLocalPort()); Socket peer = server.accept()) {
                System.out.println("ends match " + client.getLocalSocketAddress().equals(peer.getRemoteSocketAddress()) + " " + peer.getLocalAddress());
                client.setTcpNoDelay(true);
                client.setSoLinger(true, 7);
                client.setSendBufferSize(20_000);
                client.setOption(jdk.net.ExtendedSocketOptions.TCP_KEEPIDLE, 99);
                System.out.println(client.getTcpNoDelay() + " " + client.getSoLinger() + " " + peer.getSoLinger() + " " + client.getSendBufferSize()
                        + " " + client.getKeepAlive() + " " + client.getOption(jdk.net.ExtendedSocketOptions.TCP_KEEPIDLE));
                peer.setSoTimeout(20);
                show("silence", () -> peer.getInputStream().read());
                peer.setSoTimeout(0);
                byte[] sent = new byte[3_000_000];
                Arrays.fill(sent, 1234, 2_999_000, (byte) 7);
                FutureTask<byte[]> received = new FutureTask<>(() -> peer.getInputStream().readAllBytes());
                new Thread(received).start();
                client.getOutputStream().write(sent);
                client.shutdownOutput();
                System.out.println("intact " + Arrays.equals(sent, received.get()));
                peer.getOutputStream().write(new byte[] {1, 2, 3});
                System.out.println("other way " + client.getInputStream().read() + ", available " + client.getInputStream().available());
            }
            try (Socket client = new Socket(LOOPBACK, server.getLocalPort()); Socket peer = server.accept()) {
                peer.setSoLinger(true, 0);
                peer.close();
                show("reset", () -> client.getInputStream().read());
                show("after it", () -> { client.getOutputStream().write(1); return "written"; });
            }
            try (Socket client = new Socket(LOOPBACK, server.getLocalPort()); Socket peer = server.accept()) {
                closeUnder("reading", client, () -> client.getInputStream().read());
                System.out.println("peer sees " + peer.getInputStream().read());
            }
            try (Socket client = new Socket(LOOPBACK, server.getLocalPort()); Socket peer = server.accept()) {
                closeUnder("writing", client, () -> { while (true) client.getOutputStream().write(new byte[1 << 16]); });
            }
            closeUnder("accepting", server, server::accept);
        }
        try (Socket deaf = new Socket()) {
            deaf.bind(new InetSocketAddress(LOOPBACK, 0));
            show("refused", () -> new Socket(LOOPBACK, deaf.getLocalPort()));
        }
    }

    static void datagrams() throws Exception {
        try (DatagramSocket left = new DatagramSocket(0, LOOPBACK); DatagramSocket right = new DatagramSocket(0, LOOPBACK)) {
            for (int size : new int[] {0, 5, 60_000}) {
                left.send(new DatagramPacket(new byte[size], size, right.getLocalSocketAddress()));
                DatagramPacket packet = new DatagramPacket(new byte[50_000], 50_000);
                right.receive(packet);
                System.out.println("datagram of " + packet.getLength() + " from the sender " + packet.getSocketAddress().equals(left.getLocalSocketAddress()));
            }
            left.setSoTimeout(20);
            show("no datagram", () -> { left.receive(new DatagramPacket(new byte[1], 1)); return "received"; });
            left.connect(right.getLocalSocketAddress());
            left.disconnect();
            System.out.println("still bound " + (left.getLocalPort() > 0));
            closeUnder("receiving", right, () -> { right.receive(new DatagramPacket(new byte[1], 1)); return "received"; });
        }
        try (MulticastSocket member = new MulticastSocket(new InetSocketAddress(LOOPBACK, 0))) {
            NetworkInterface loopback = NetworkInterface.getByInetAddress(LOOPBACK);
            member.setOption(StandardSocketOptions.IP_MULTICAST_TTL, 0);
            member.setOption(StandardSocketOptions.IP_MULTICAST_IF, loopback);
            InetSocketAddress group = new InetSocketAddress("239.255.0.1", 0);
            member.joinGroup(group, loopback);
            member.leaveGroup(group, loopback);
            System.out.println("groups on " + member.getOption(StandardSocketOptions.IP_MULTICAST_IF).getName() + ", hops " + member.getOption(StandardSocketOptions.IP_MULTICAST_TTL));
        }
    }

    public static void main(String[] args) throws Exception {
        names();
        streams();
        datagrams();
    }
}
