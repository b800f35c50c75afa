package jdk.internal.misc;

import vm.Patch;
import vm.Text;

/** Signals have their Linux numbers, and all are the VM's: a program is refused them, as under {@code java -Xrs}. */
@Patch("jdk.internal.misc.Signal")
final class SignalPatch {
    private static int findSignal0(String name) {
        int index = Text.split("HUP INT QUIT ILL TRAP ABRT BUS FPE KILL USR1 SEGV USR2 PIPE ALRM TERM STKFLT CHLD CONT STOP TSTP TTIN TTOU"
                + " URG XCPU XFSZ VTALRM PROF WINCH IO PWR SYS", ' ').indexOf(name);
        return index < 0 ? -1 : index + 1;
    }

    private static long handle0(int signal, long handler) { return -1; }
}
