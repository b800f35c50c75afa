// An HTTP service with a virtual thread for each connection. It prints its port, and quotes a price for any path.
import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.*;
import java.net.*;
import java.util.*;

public class SocketService {
    static void serve(Socket socket) {
        try (socket) {
            socket.setTcpNoDelay(true);
            BufferedReader input = new BufferedReader(new InputStreamReader(socket.getInputStream(), ISO_8859_1), 1024);
            for (String request; (request = input.readLine()) != null; ) {
                Map<String, String> headers = new HashMap<>();
                for (String line; (line = input.readLine()) != null && line.indexOf(':') > 0; ) {
                    headers.put(line.substring(0, line.indexOf(':')).toLowerCase(Locale.ROOT), line.substring(line.indexOf(':') + 1).trim());
                }
                String[] words = request.split(" ");
                if (words.length != 3) {
                    return;
                }
                String body = "{\"item\":\"" + words[1] + "\",\"price\":" + (words[1].hashCode() & 0xfff) + "}";
                socket.getOutputStream().write(("HTTP/1.1 200 OK\r\nContent-Type: application/json\r\nContent-Length: " + body.length() + "\r\n\r\n" + body).getBytes(ISO_8859_1));
                if ("close".equals(headers.get("connection"))) {
                    return;
                }
            }
        } catch (IOException gone) {
            // The client has left.
        }
    }

    public static void main(String[] args) throws IOException {
        ServerSocket server = new ServerSocket(0, 1024, InetAddress.getByName("127.0.0.1"));
        System.out.println(server.getLocalPort());
        while (true) {
            Socket socket = server.accept();
            Thread.startVirtualThread(() -> serve(socket));
        }
    }
}
