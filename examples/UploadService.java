// An HTTP service whose process keeps growing while its heap stays flat. docs/finding-a-leak.md tracks that down.
// With a port as its argument it only listens, on loopback. With none it also sends itself some forty uploads a second.
import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.net.*;
import java.nio.ByteBuffer;
import java.nio.channels.*;
import java.nio.file.*;
import java.util.Map;
import java.util.concurrent.*;
import java.util.concurrent.atomic.AtomicLong;
import java.util.zip.CRC32;

public class UploadService {
    /** A body that passes through a buffer into a temporary file. */
    static final class Upload implements AutoCloseable {
        final ByteBuffer window = ByteBuffer.allocateDirect(256 * 1024);
        final FileChannel spool;

        Upload() throws IOException {
            Path path = Files.createTempFile("upload", null);
            spool = FileChannel.open(path, StandardOpenOption.WRITE, StandardOpenOption.DELETE_ON_CLOSE);
        }

        /** Gives the checksum. */
        long receive(ReadableByteChannel body) throws IOException {
            CRC32 checksum = new CRC32();
            while (body.read(window.clear()) >= 0) {
                checksum.update(window.flip());
                spool.write(window.flip());
            }
            return checksum.getValue();
        }

        @Override
        public void close() throws IOException {
            spool.close();
        }
    }

    private final Map<Long, Upload> inProgress = new ConcurrentHashMap<>();
    private final AtomicLong lastId = new AtomicLong();

    void upload(HttpExchange exchange) throws IOException {
        long id = lastId.incrementAndGet();
        Upload upload = new Upload();
        inProgress.put(id, upload);
        long checksum = upload.receive(Channels.newChannel(exchange.getRequestBody()));
        if (!Long.toString(checksum).equals(exchange.getRequestHeaders().getFirst("Checksum"))) {
            reply(exchange, 400, "the checksum is wrong");
            return;
        }
        inProgress.remove(id).close();
        reply(exchange, 201, "stored as " + id);
    }

    static void reply(HttpExchange exchange, int status, String text) throws IOException {
        try (exchange) {
            byte[] body = (text + "\n").getBytes();
            exchange.sendResponseHeaders(status, body.length);
            exchange.getResponseBody().write(body);
        }
    }

    public static void main(String[] args) throws Exception {
        System.setProperty("sun.net.httpserver.nodelay", "true");
        int port = args.length > 0 ? Integer.parseInt(args[0]) : 0;
        HttpServer server = HttpServer.create(new InetSocketAddress("127.0.0.1", port), 0);
        server.createContext("/upload", new UploadService()::upload);
        server.setExecutor(Executors.newFixedThreadPool(4));
        server.start();
        URL url = URI.create("http://127.0.0.1:" + server.getAddress().getPort() + "/upload").toURL();
        System.out.println(url + " is ready");
        for (int number = 1; args.length == 0; number++) {
            send(url, number % 8 == 0);
            Thread.sleep(20);
        }
    }

    static void send(URL url, boolean isDamaged) throws IOException {
        byte[] body = new byte[16 * 1024];
        CRC32 checksum = new CRC32();
        checksum.update(body);
        body[0] ^= isDamaged ? 1 : 0;
        HttpURLConnection connection = (HttpURLConnection) url.openConnection(Proxy.NO_PROXY);
        connection.setRequestProperty("Checksum", Long.toString(checksum.getValue()));
        connection.setDoOutput(true);
        connection.getOutputStream().write(body);
        try (var answer = connection.getResponseCode() < 400 ? connection.getInputStream() : connection.getErrorStream()) {
            answer.readAllBytes();
        }
    }
}
