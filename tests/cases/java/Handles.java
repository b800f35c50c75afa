// Method handles: finding, calling, converting and combining them.
import static java.lang.invoke.MethodHandles.*;
import static java.lang.invoke.MethodType.methodType;

import java.lang.invoke.*;
import java.util.Arrays;
import java.util.function.IntBinaryOperator;

public class Handles {
    private long total;

    private Handles(int start) { total = start; }
    private long add(long amount) { return total += amount; }
    static int divide(int left, int right) { return left / right; }
    static String join(String separator, Object... parts) { return separator + Arrays.toString(parts); }
    static boolean isZero(int value) { return value == 0; }

    public static void main(String[] args) throws Throwable {
        Lookup lookup = lookup();
        Handles counter = (Handles) lookup.findConstructor(Handles.class, methodType(void.class, int.class)).invokeExact(5);
        MethodHandle add = lookup.findVirtual(Handles.class, "add", methodType(long.class, long.class));
        System.out.println(add + " " + (long) add.invokeExact(counter, 2L) + " " + add.invoke(counter, 'a') + " " + add.bindTo(counter).invokeWithArguments(1));
        lookup.findSetter(Handles.class, "total", long.class).invoke(counter, 40);
        System.out.println(lookup.findGetter(Handles.class, "total", long.class).invoke(counter));
        VarHandle total = lookup.findVarHandle(counter.getClass(), "tot".concat("al"), long.class);
        System.out.println(total.getAndAdd(counter, 2L) + " " + counter.total);

        MethodHandle divide = lookup.findStatic(Handles.class, "divide", methodType(int.class, int.class, int.class));
        MethodHandle length = publicLookup().findVirtual(String.class, "length", methodType(int.class));
        MethodHandle isZero = lookup.findStatic(Handles.class, "isZero", methodType(boolean.class, int.class));
        MethodHandle fallback = dropArguments(constant(int.class, -1), 0, int.class, int.class);
        System.out.println(permuteArguments(divide, divide.type(), 1, 0).invoke(2, 10) + " " + insertArguments(divide, 1, 4).invoke(20));
        System.out.println(filterArguments(divide, 0, length, length).invoke("abcdef", "ab") + " " + filterReturnValue(length, isZero).invoke(""));
        System.out.println(guardWithTest(isZero, fallback, divide).invoke(0, 3) + " " + foldArguments(divide, insertArguments(divide, 0, 100)).invoke(5));
        System.out.println(catchException(divide, ArithmeticException.class, dropArguments(fallback, 0, ArithmeticException.class)).invoke(1, 0));
        System.out.println(divide.asSpreader(int[].class, 2).invoke(new int[] {9, 3}) + " " + explicitCastArguments(divide, methodType(byte.class, double.class, long.class)).invoke(1000.9, 2L));
        System.out.println(lookup.findStatic(Handles.class, "join", methodType(String.class, String.class, Object[].class)).invoke("-", 1, "two", 3.0));
        CallSite site = LambdaMetafactory.metafactory(lookup, "applyAsInt", methodType(IntBinaryOperator.class), divide.type(), divide, divide.type());
        System.out.println(((IntBinaryOperator) site.getTarget().invokeExact()).applyAsInt(12, 4));

        for (int mistake = 0; mistake < 4; mistake++) {
            try {
                System.out.println(switch (mistake) {
                    case 0 -> (long) divide.invokeExact(1, 2);
                    case 1 -> divide.invoke("1", 2);
                    case 2 -> publicLookup().findStatic(Handles.class, "divide", divide.type());
                    default -> lookup.findStatic(Handles.class, "multiply", divide.type());
                });
            } catch (WrongMethodTypeException | ReflectiveOperationException e) {
                System.out.println(e.getClass().getSimpleName());
            }
        }
    }
}
