// Seldom-used members of the classes that the kernel replaces.
import java.lang.invoke.*;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.security.*;
import java.util.*;

public class Corners {
    static final VarHandle LONGS = MethodHandles.byteBufferViewVarHandle(long[].class, ByteOrder.LITTLE_ENDIAN);

    static class Inner {}

    static class Counting extends SecureRandomSpi {
        protected void engineSetSeed(byte[] seed) {}
        protected byte[] engineGenerateSeed(int count) { return new byte[count]; }
        protected void engineNextBytes(byte[] bytes) { Arrays.fill(bytes, (byte) 1); }
    }

    static String finish(Throwable thrown, String result, String argument) {
        System.out.println("finally " + (thrown != null) + " " + result + " " + argument);
        return result + "!";
    }

    @SuppressWarnings("removal")
    public static void main(String[] arguments) throws Throwable {
        ThreadGroup outer = new ThreadGroup("outer");
        ThreadGroup inner = new ThreadGroup(new ThreadGroup(outer, "middle"), "inner");
        ThreadGroup[] groups = new ThreadGroup[4];
        outer.setMaxPriority(7);
        System.out.println(outer.activeGroupCount() + " " + outer.enumerate(groups, false) + " " + outer.enumerate(groups) + " " + groups[1].getName() + " " + inner.getMaxPriority());

        System.out.println(new SecureRandom(new Counting(), null) {}.nextInt() + " " + new SecureRandom().getProvider().getName());
        System.out.println(AccessController.doPrivilegedWithCombiner((PrivilegedAction<String>) () -> "ran"));
        System.out.println(Inner.class.getNestHost() + " " + Inner.class.isNestmateOf(Corners.class) + " " + Inner.class.isNestmateOf(String.class));
        ClassLoader.getSystemClassLoader().setClassAssertionStatus("Absent", true);
        System.out.println(Arrays.stream(Package.getPackages()).anyMatch(found -> found.getName().equals("java.util")));

        MethodHandles.Lookup lookup = MethodHandles.lookup();
        MethodHandle guarded = MethodHandles.tryFinally(lookup.findVirtual(String.class, "trim", MethodType.methodType(String.class)),
                lookup.findStatic(Corners.class, "finish", MethodType.methodType(String.class, Throwable.class, String.class, String.class)));
        System.out.println((String) guarded.invokeExact(" a "));
        try {
            guarded.invoke((String) null);
        } catch (NullPointerException thrown) {
            System.out.println("thrown on");
        }
        for (ByteBuffer bytes : List.of(ByteBuffer.allocate(16), ByteBuffer.allocateDirect(16))) {
            LONGS.set(bytes, 3, 0x0102L);
            System.out.println(bytes.get(3) + " " + (long) LONGS.get(bytes, 2));
        }
    }
}
