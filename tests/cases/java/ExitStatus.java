// exit: 3
// flags: -Dgreeting=hello -ea
// System.exit from another thread, with properties, assertions and redirected output on the way.
import java.io.*;

public class ExitStatus {
    public static void main(String[] args) throws InterruptedException {
        System.setProperty("count", "12");
        System.out.println(System.getProperty("greeting") + " " + Integer.getInteger("count") + " " + System.getProperty("none", "default"));
        System.out.println(System.getenv("NO_SUCH_VARIABLE") + " " + System.getenv().containsKey("PATH") + " " + new File("").getAbsolutePath().equals(System.getProperty("user.dir")));
        try {
            assert args.length > 0 : "no arguments";
        } catch (AssertionError e) {
            System.out.println(e);
        }
        PrintStream original = System.out;
        ByteArrayOutputStream captured = new ByteArrayOutputStream();
        System.setOut(new PrintStream(captured, true));
        System.out.printf("%s é", 1);
        System.setOut(original);
        System.out.println(captured);

        new Thread(() -> System.exit(3)).start();
        try {
            Thread.sleep(600_000);
        } finally {
            System.out.println("not reached");
        }
    }
}
