// classpath: /usr/share/java/junit4.jar:/usr/share/java/hamcrest.jar
// stress: no
// Runs JUnit 4 tests through JUnitCore: fixtures, a rule, a timeout, a parameterised runner and failing tests.
import static org.hamcrest.MatcherAssert.assertThat;
import static org.hamcrest.Matchers.contains;
import static org.junit.Assert.*;

import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Year;
import java.util.*;
import org.junit.*;
import org.junit.rules.TemporaryFolder;
import org.junit.runner.*;
import org.junit.runner.notification.RunListener;
import org.junit.runners.Parameterized;

public class DebianJunit {
    public static class QueueTest {
        @Rule public final TemporaryFolder folder = new TemporaryFolder(Path.of(".").toFile());
        private final Deque<String> queue = new ArrayDeque<>();

        @BeforeClass public static void announce() { System.out.println("before QueueTest"); }

        @Before public void fill() { queue.addAll(List.of("first", "second")); }

        @After public void report() { System.out.println("  left " + queue); }

        @Test(timeout = 60_000) public void servesInOrder() { assertEquals("first", queue.remove()); }

        @Test(expected = NullPointerException.class) public void rejectsNull() { queue.add(null); }

        @Test public void failsOnHead() { assertEquals("head", "fist", queue.peek()); }

        @Test public void failsOnOrder() { assertThat(queue, contains("second", "first")); }

        @Ignore("not supported") @Test public void hasPriorities() { fail(); }

        @Test
        public void survivesSaving() throws Exception {
            Path file = Files.write(folder.newFile("queue.txt").toPath(), queue);
            assertEquals(List.copyOf(queue), Files.readAllLines(file));
        }
    }

    @RunWith(Parameterized.class)
    public static class LeapYearTest {
        @Parameterized.Parameter(0) public int year;
        @Parameterized.Parameter(1) public boolean leap;

        @Parameterized.Parameters(name = "{0,number,#} is {1}")
        public static Object[][] years() {
            return new Object[][] {{1996, true}, {1900, false}, {2000, true}, {2100, true}};
        }

        @Test public void agrees() { assertEquals(leap, Year.isLeap(year)); }
    }

    public static void main(String[] args) {
        JUnitCore core = new JUnitCore();
        core.addListener(new RunListener() {
            @Override public void testStarted(Description test) { System.out.println("run " + test); }

            @Override public void testIgnored(Description test) { System.out.println("skip " + test); }
        });
        Result result = core.run(QueueTest.class, LeapYearTest.class);
        result.getFailures().forEach(failure -> {
            System.out.println("FAILED " + failure.getTestHeader() + ": " + failure.getException());
            Arrays.stream(failure.getException().getStackTrace())
                    .filter(frame -> frame.getClassName().startsWith("DebianJunit$"))
                    .forEach(frame -> System.out.println("  at " + frame));
        });
        System.out.printf("%d run, %d failed, %d ignored%n",
                result.getRunCount(), result.getFailureCount(), result.getIgnoreCount());
    }
}
