import java.util.concurrent.CountDownLatch;

/** A crowd of virtual threads that wait at one line, and two that are deadlocked. */
public class Crowd {
    static final CountDownLatch NEVER = new CountDownLatch(1);

    static void linger(byte[] luggage) {
        try {
            NEVER.await();
        } catch (InterruptedException e) {
            System.out.println(luggage.length);
        }
    }

    static void enterBoth(Object first, Object second, CountDownLatch both) {
        synchronized (first) {
            both.countDown();
            while (both.getCount() > 0) Thread.yield();
            synchronized (second) {}
        }
    }

    static void awaitState(Thread thread, Thread.State state) throws InterruptedException {
        while (thread.getState() != state) Thread.sleep(1);
    }

    public static void main(String[] arguments) throws Exception {
        Thread[] crowd = new Thread[3000];
        for (int i = 0; i < crowd.length; i++) crowd[i] = Thread.startVirtualThread(() -> linger(new byte[100]));
        for (Thread thread : crowd) awaitState(thread, Thread.State.WAITING);
        Object left = new Object(), right = new Object();
        CountDownLatch both = new CountDownLatch(2);
        Thread one = Thread.ofVirtual().name("one \"1\"").start(() -> enterBoth(left, right, both));
        Thread two = Thread.ofVirtual().name("two").start(() -> enterBoth(right, left, both));
        awaitState(one, Thread.State.BLOCKED);
        awaitState(two, Thread.State.BLOCKED);
        System.out.println("ready");
        System.in.read();
    }
}
