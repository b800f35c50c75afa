package jdk.internal.vm;

/** The JDK groups threads for its dumps; this VM keeps no such grouping. */
public abstract class ThreadContainer {
    protected ThreadContainer(boolean shared) {}
}
