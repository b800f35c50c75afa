import static java.nio.file.StandardOpenOption.DELETE_ON_CLOSE;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;

/** Fills a mapped file with sorted numbers, and searches it. */
public class MappedSearch {
    static final int COUNT = 1 << 20;

    static int search(ByteBuffer numbers, long key) {
        int low = 0;
        for (int high = COUNT; low < high; ) {
            int middle = low + high >>> 1;
            if (numbers.getLong(8 * middle) < key) low = middle + 1;
            else high = middle;
        }
        return low;
    }

    public static void main(String[] args) throws IOException {
        try (FileChannel file = FileChannel.open(Files.createTempFile("numbers", ""), READ, WRITE, DELETE_ON_CLOSE)) {
            ByteBuffer numbers = file.map(FileChannel.MapMode.READ_WRITE, 0, 8 * COUNT);
            for (long i = 0; i < COUNT; i++) numbers.putLong(i * i);
            long sum = 0;
            for (long i = 0; i < 5_000_000; i++) sum += search(numbers, i * 200_003);
            System.out.println(sum);
        }
    }
}
