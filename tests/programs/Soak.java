// 64 threads, half of them virtual, that allocate, contend, wait, intern strings and hold native buffers, until a signal
// ends them. Large buffers are dropped so fast that a budget has to collect them.
import java.nio.ByteBuffer;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.ReentrantLock;

public class Soak {
    static final class Account {
        long balance;
        int[] history = {};
    }

    static final Account[] ACCOUNTS = new Account[8];
    static final ReentrantLock LOCK = new ReentrantLock();
    static final ConcurrentHashMap<Integer, Object> CACHE = new ConcurrentHashMap<>();
    static final AtomicLong ROUNDS = new AtomicLong();

    static void transfer(int from, int to, int amount) throws InterruptedException {
        synchronized (ACCOUNTS[Math.min(from, to)]) {
            synchronized (ACCOUNTS[Math.max(from, to)]) {
                ACCOUNTS[from].balance -= amount;
                ACCOUNTS[to].history = new int[amount];
                ACCOUNTS[to].balance += ACCOUNTS[to].history.length;
            }
        }
        if (amount == 0) {
            synchronized (ACCOUNTS[from]) {
                ACCOUNTS[from].notifyAll();
                ACCOUNTS[from].wait(1);
            }
        }
    }

    static void round(ThreadLocalRandom random) throws InterruptedException {
        transfer(random.nextInt(ACCOUNTS.length), random.nextInt(ACCOUNTS.length), random.nextInt(200));
        LOCK.lock();
        try {
            int key = random.nextInt(2000);
            CACHE.put(key, key % 100 == 0 ? ByteBuffer.allocateDirect(4096) : ("k" + random.nextLong()).intern());
        } finally {
            LOCK.unlock();
        }
        if (ROUNDS.incrementAndGet() % 5000 == 0) {
            builder(random.nextBoolean()).start(() -> CACHE.put(1, ByteBuffer.allocateDirect(16 << 20))).join();
        }
    }

    static Thread.Builder builder(boolean isVirtual) {
        return isVirtual ? Thread.ofVirtual() : Thread.ofPlatform();
    }

    /** Holds every account's monitor, in order, to add them up. */
    static long total(int first) {
        if (first == ACCOUNTS.length) {
            return 0;
        }
        synchronized (ACCOUNTS[first]) {
            return total(first + 1) + ACCOUNTS[first].balance;
        }
    }

    public static void main(String[] args) throws InterruptedException {
        java.util.Arrays.setAll(ACCOUNTS, i -> new Account());
        Runtime.getRuntime().addShutdownHook(new Thread(() -> System.err.println("total " + total(0))));
        for (int i = 0; i < 64; i++) {
            builder(i % 2 == 0).start(() -> {
                try {
                    while (true) {
                        round(ThreadLocalRandom.current());
                    }
                } catch (Throwable failure) {
                    failure.printStackTrace();
                    Runtime.getRuntime().halt(1);
                }
            });
        }
        System.out.println(ProcessHandle.current().pid());
        for (long goal = 10_000; true; goal = ROUNDS.get() + 10_000) {
            while (ROUNDS.get() < goal) {
                Thread.sleep(10);
            }
            System.out.println(ROUNDS);
        }
    }
}
