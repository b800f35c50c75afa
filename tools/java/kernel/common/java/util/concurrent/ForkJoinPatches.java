package java.util.concurrent;

import vm.Alias;
import vm.Patch;

/** Keeps the fork/join framework clear of reflection and of the security manager. */
@SuppressWarnings("removal")
final class ForkJoinPatches {
    private ForkJoinPatches() {}

    @Patch("java.util.concurrent.ForkJoinPool")
    static final class Pool {
        static java.security.AccessControlContext contextWithPermissions(java.security.Permission... permissions) {
            return null;
        }
    }

    @Patch("java.util.concurrent.ForkJoinPool$DefaultForkJoinWorkerThreadFactory")
    static final class Factory {
        static ForkJoinWorkerThread newRegularWithACC(ForkJoinPool pool) {
            return new ForkJoinWorkerThread(null, pool, true, false);
        }

        static ForkJoinWorkerThread newCommonWithACC(ForkJoinPool pool) {
            return newRegularWithACC(pool);
        }
    }

    @Patch("java.util.concurrent.ForkJoinPool$WorkQueue")
    static final class Queue {
        final void initializeInnocuousWorker() {}
    }

    @Patch("java.util.concurrent.ForkJoinTask$Aux")
    static final class Outcome {
        @Alias Throwable ex;
    }

    /** A task's exception reaches its joiner as it is, where the JDK would construct a copy by reflection. */
    @Patch("java.util.concurrent.ForkJoinTask")
    static final class Task {
        @Alias private volatile Outcome aux;

        private Throwable getThrowableException() {
            Outcome outcome = aux;
            return outcome == null ? null : outcome.ex;
        }

        private Throwable getException(boolean wrapped) {
            ForkJoinTask<?> self = (ForkJoinTask<?>) (Object) this;
            if (!self.isCompletedAbnormally()) {
                return null;
            }
            Throwable thrown = self.isCancelled() ? null : getThrowableException();
            return thrown == null ? new CancellationException() : wrapped ? new ExecutionException(thrown) : thrown;
        }
    }
}
