import java.util.ArrayList;
import java.util.zip.Deflater;

/** Keeps 50 MB of zlib's state, prints its pid and waits for stdin to close. */
public class Deflaters {
    static final ArrayList<Deflater> KEPT = new ArrayList<>();

    public static void main(String[] arguments) throws Exception {
        for (int i = 0; i < 200; i++) KEPT.add(new Deflater());
        System.out.println(ProcessHandle.current().pid());
        System.in.read();
    }
}
