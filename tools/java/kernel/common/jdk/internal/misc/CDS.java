package jdk.internal.misc;

/** There is no class data archive. */
public final class CDS {
    private CDS() {}

    public static void initializeFromArchive(Class<?> type) {}

    public static long getRandomSeedForDumping() {
        return 0;
    }
}
