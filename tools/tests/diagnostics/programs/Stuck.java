import java.lang.ref.WeakReference;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.locks.ReentrantLock;

// Builds a known heap, gets threads into every state, says "ready", and waits for its input to close.
public class Stuck {
    static class Base {
        byte small = -2;
        Node next;
    }

    static final class Node extends Base {
        boolean flag = true;
        char letter = '\u20ac';
        short medium = -300;
        int number = -70000;
        float ratio = 1.5f;
        long index;
        double precise = -0.25;
    }

    static final class Left {}

    static final class Right {}

    static final class OnlyInAFrame {}

    static Node list;
    static long answer = 1L << 40;
    static String text = "gr\u00fc\u00dfe \u20ac";
    static long[] squares = new long[100_000];
    static Object[] slots = new Object[100_000];
    static WeakReference<Object> weak;

    static void meet(CountDownLatch latch) {
        latch.countDown();
        while (latch.getCount() > 0) {
            Thread.yield();
        }
    }

    static void enterBoth(Object first, Object second, CountDownLatch latch) {
        synchronized (first) {
            meet(latch);
            synchronized (second) {
                answer++;
            }
        }
    }

    static void lockBoth(ReentrantLock first, ReentrantLock second, CountDownLatch latch) {
        first.lock();
        meet(latch);
        second.lock();
    }

    static void waitForever(Object monitor) throws InterruptedException {
        Object local = new OnlyInAFrame();
        synchronized (monitor) {
            monitor.wait();
        }
        System.out.println(local);
    }

    interface Task {
        void run() throws InterruptedException;
    }

    static Thread start(String name, Task task) {
        Thread thread = new Thread(() -> {
            try {
                task.run();
            } catch (InterruptedException e) {
                throw new IllegalStateException(e);
            }
        }, name);
        thread.setDaemon(true);
        thread.start();
        return thread;
    }

    static void await(Thread.State state, Thread... threads) throws InterruptedException {
        for (Thread thread : threads) {
            while (thread.getState() != state) {
                Thread.sleep(5);
            }
        }
    }

    public static void main(String[] args) throws Exception {
        for (int i = 0; i < 1234; i++) {
            Node node = new Node();
            node.index = i;
            node.next = list;
            list = node;
        }
        for (int i = 0; i < squares.length; i++) {
            squares[i] = (long) i * i;
        }
        slots[slots.length - 1] = text;
        weak = new WeakReference<>(squares);

        Object left = new Left(), right = new Right();
        CountDownLatch entered = new CountDownLatch(2), locked = new CountDownLatch(2);
        await(Thread.State.BLOCKED,
                start("one", () -> enterBoth(left, right, entered)),
                start("two", () -> enterBoth(right, left, entered)));
        await(Thread.State.BLOCKED, start("bystander", () -> enterBoth(left, left, entered)));
        ReentrantLock upper = new ReentrantLock(), lower = new ReentrantLock();
        await(Thread.State.WAITING,
                start("three", () -> lockBoth(upper, lower, locked)),
                start("four", () -> lockBoth(lower, upper, locked)),
                start("waiter", () -> waitForever(new Object())));
        await(Thread.State.TIMED_WAITING, start("sleeper", () -> Thread.sleep(1_000_000)));

        System.out.println("ready");
        System.in.read();
        // Whatever is never read could be left out by the linker.
        Node node = list;
        System.out.println(node.small + " " + node.flag + node.letter + node.medium + node.number + node.ratio
                + node.index + node.precise + node.next + answer + weak.get());
    }
}
