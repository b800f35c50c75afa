package java.lang;

import vm.Builtins;

/** A thread that the VM runs on its carriers. As in the JDK, no group lists it. */
final class VirtualThread extends Thread {
    private static final ThreadGroup GROUP = new ThreadGroup(ThreadGroup.MAIN.getParent(), "VirtualThreads");

    VirtualThread(Runnable task, String name, boolean inheritLocals) {
        super(GROUP, task, name, 0, inheritLocals);
        setDaemon(true);
        setPriority(NORM_PRIORITY);
    }

    @Override
    long launch(Runnable body) {
        return Builtins.threadStartVirtual(body, getName());
    }

    @Override
    void leave() {}

    @Override
    public String toString() {
        String state = getState().name().toLowerCase(java.util.Locale.ROOT);
        return "VirtualThread[#" + threadId() + (getName().isEmpty() ? "" : "," + getName()) + "]/" + state;
    }
}
