package jdk.internal.perf;

/** The JDK's counters of its use of zip files, which nothing here reads. */
public class PerfCounter {
    private static final PerfCounter NONE = new PerfCounter();

    public static PerfCounter getZipFileCount() { return NONE; }
    public static PerfCounter getZipFileOpenTime() { return NONE; }
    public void increment() {}
    public void addElapsedTimeFrom(long start) {}
}
