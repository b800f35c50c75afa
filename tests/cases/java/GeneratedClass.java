// A library that cannot define the accessor that it has generated catches that, and uses reflection.
public class GeneratedClass {
    static final class Loader extends ClassLoader {
        Class<?> define(byte[] bytes) {
            return defineClass("Accessor", bytes, 0, bytes.length);
        }
    }

    public static void main(String[] arguments) {
        try {
            System.out.println(new Loader().define(new byte[4]));
        } catch (Exception | ClassFormatError refused) {
            System.out.println("fell back");
        }
    }
}
