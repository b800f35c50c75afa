// Child processes, links, locks, the management beans, seeded SecureRandom, and more charsets and locales.
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.channels.*;
import java.nio.charset.Charset;
import java.nio.file.*;
import java.security.SecureRandom;
import java.text.*;
import java.util.*;
import javax.management.*;

public class Surroundings {
    public interface CounterMBean {
        int getCount();
    }

    public static class Counter implements CounterMBean {
        public int getCount() { return 3; }
    }

    public static void main(String[] args) throws Exception {
        ProcessBuilder builder = new ProcessBuilder("sh", "-c", "read line; echo $line $WORD; echo more >&2; exit 3").redirectErrorStream(true);
        builder.environment().put("WORD", "there");
        Process shell = builder.start();
        shell.getOutputStream().write("hello\n".getBytes());
        shell.getOutputStream().close();
        System.out.println(new String(shell.getInputStream().readAllBytes()) + shell.waitFor());
        Process sleeper = Runtime.getRuntime().exec(new String[] {"sleep", "60"});
        System.out.println(sleeper.isAlive());
        sleeper.destroy();
        System.out.println(sleeper.waitFor());
        try {
            new ProcessBuilder("./absent").start();
        } catch (IOException e) {
            System.out.println(e.getMessage().startsWith("Cannot run program \"./absent\""));
        }

        Path file = Files.writeString(Path.of("file"), "text");
        Path link = Files.createSymbolicLink(Path.of("link"), file);
        System.out.println(Files.readSymbolicLink(link) + " " + Files.readString(Files.createLink(Path.of("twin"), file)) + " " + Files.isSymbolicLink(link));
        try (FileChannel one = FileChannel.open(file, StandardOpenOption.WRITE); FileChannel other = FileChannel.open(link, StandardOpenOption.WRITE)) {
            FileLock lock = one.lock();
            try {
                other.tryLock();
            } catch (OverlappingFileLockException e) {
                System.out.println("overlaps " + lock.isValid());
            }
            lock.release();
            System.out.println(lock.isValid() + " " + other.tryLock(0, 2, false).size());
        }

        System.out.println(ManagementFactory.getRuntimeMXBean().getName().startsWith(ProcessHandle.current().pid() + "@") + " "
                + (ManagementFactory.getMemoryMXBean().getHeapMemoryUsage().getUsed() > 0) + " " + (ManagementFactory.getThreadMXBean().getCurrentThreadCpuTime() > 0));
        MBeanServer server = ManagementFactory.getPlatformMBeanServer();
        ObjectName name = new ObjectName("shop:type=Counter");
        server.registerMBean(new Counter(), name);
        System.out.println(server.getAttribute(name, "Count"));

        SecureRandom random = SecureRandom.getInstance("SHA1PRNG");
        random.setSeed(42);
        System.out.println(random.nextInt(1000) + " " + random.nextLong());

        System.out.println(Arrays.toString("日本".getBytes(Charset.forName("Shift_JIS"))) + Arrays.toString("жук".getBytes("KOI8-R")) + Charset.forName("cp037"));
        for (Locale locale : List.of(Locale.US, Locale.FRANCE, Locale.forLanguageTag("sv-SE"), Locale.JAPAN)) {
            List<String> words = new ArrayList<>(List.of("zon", "ära", "Abba", "côte", "coté", "år"));
            words.sort(Collator.getInstance(locale));
            System.out.println(words + " " + Currency.getInstance("CHF").getDisplayName(locale) + " " + Currency.getInstance("USD").getSymbol(locale)
                    + " " + NumberFormat.getCurrencyInstance(locale).format(-1234.5) + " " + Locale.GERMANY.getDisplayName(locale));
        }
        BreakIterator sentences = BreakIterator.getSentenceInstance(Locale.US);
        sentences.setText("One thing. Another thing.");
        System.out.println(sentences.next() + " " + Character.getName('é'));
    }
}
