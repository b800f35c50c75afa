// A discrete-event simulation of a workshop: closures in a priority queue, listeners, enums. Argument: rounds.
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.PriorityQueue;
import java.util.Queue;
import java.util.SplittableRandom;
import java.util.TreeMap;
import java.util.function.Consumer;

public class Workshop {
    private static final int JOBS = 12_000;

    enum Step { CUT, DRILL, PAINT, INSPECT }

    record Event(long time, long serial, Runnable action) implements Comparable<Event> {
        public int compareTo(Event o) { return time != o.time ? Long.compare(time, o.time) : Long.compare(serial, o.serial); }
    }

    static final class Job {
        final long arrival;
        final int size;
        int repairs;

        Job(long arrival, int size) {
            this.arrival = arrival;
            this.size = size;
        }
    }

    private final Queue<Event> agenda = new PriorityQueue<>();
    private final SplittableRandom random = new SplittableRandom(11);
    private final Map<Step, Station> stations = new EnumMap<>(Step.class);
    private final List<Consumer<Job>> listeners = new ArrayList<>();
    private long now, serial, repairs;

    void after(long delay, Runnable action) { agenda.add(new Event(now + delay, serial++, action)); }

    final class Station {
        private final Step step;
        private final Queue<Job> waiting = new ArrayDeque<>();
        private int idle = 12;

        Station(Step step) { this.step = step; }

        void offer(Job job) {
            waiting.add(job);
            start();
        }

        private void start() {
            if (idle == 0 || waiting.isEmpty()) return;
            Job job = waiting.remove();
            idle--;
            after(job.size * 10L + random.nextInt(80), () -> {
                idle++;
                route(job, step);
                start();
            });
        }
    }

    void route(Job job, Step done) {
        switch (done) {
            case CUT -> stations.get(job.size > 3 ? Step.DRILL : Step.PAINT).offer(job);
            case DRILL -> stations.get(Step.PAINT).offer(job);
            case PAINT -> after(200, () -> stations.get(Step.INSPECT).offer(job));
            case INSPECT -> {
                if (random.nextInt(10) == 0 && job.repairs++ < 2) stations.get(Step.DRILL).offer(job);
                else listeners.forEach(listener -> listener.accept(job));
            }
        }
    }

    void arrive(int left) {
        stations.get(Step.CUT).offer(new Job(now, 1 + random.nextInt(9)));
        if (left > 1) after(random.nextInt(20), () -> arrive(left - 1));
    }

    static long round() {
        Workshop shop = new Workshop();
        for (Step step : Step.values()) shop.stations.put(step, shop.new Station(step));
        TreeMap<Long, Integer> leadTimes = new TreeMap<>();
        shop.listeners.add(job -> leadTimes.merge((shop.now - job.arrival) / 8, 1, Integer::sum));
        shop.listeners.add(job -> shop.repairs += job.repairs);
        shop.arrive(JOBS);
        for (Event event; (event = shop.agenda.poll()) != null; ) {
            shop.now = event.time();
            event.action().run();
        }
        return (shop.now * 31 + shop.repairs) * 31 + leadTimes.hashCode();
    }

    public static void main(String[] args) {
        int rounds = args.length > 0 ? Integer.parseInt(args[0]) : 150;
        long checksum = round(), fastest = Long.MAX_VALUE;
        for (int i = 1; i < rounds; i++) {
            long start = System.nanoTime();
            if (round() != checksum) throw new AssertionError("round " + i + " differs");
            if (i >= rounds / 2) fastest = Math.min(fastest, System.nanoTime() - start);
        }
        System.out.println(checksum);
        System.err.println("steady: " + fastest + " ns");
    }
}
