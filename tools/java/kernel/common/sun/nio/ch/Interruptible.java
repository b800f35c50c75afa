package sun.nio.ch;

/** What an interrupt does to the channel or selector that its thread is blocked on. */
public interface Interruptible {
    void interrupt(Thread target);

    /** JDK 25 does the closing here, with no lock held. */
    default void postInterrupt() {}
}
