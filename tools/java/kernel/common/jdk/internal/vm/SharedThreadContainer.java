package jdk.internal.vm;

/** What thread pools start their workers through. See {@link ThreadContainer}. */
public final class SharedThreadContainer extends ThreadContainer {
    private SharedThreadContainer() {
        super(true);
    }

    public static SharedThreadContainer create(String name) {
        return new SharedThreadContainer();
    }

    public void start(Thread thread) {
        thread.start();
    }

    public void close() {}
}
