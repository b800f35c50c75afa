// stress: no
// The JDK's HTTP server, plain and over TLS with a key from keytool, called through HttpURLConnection and HttpClient.
import com.sun.net.httpserver.*;
import java.io.*;
import java.net.*;
import java.net.http.*;
import java.security.*;
import java.util.*;
import java.util.concurrent.*;
import javax.net.ssl.*;

public class NetWeb {
    static final InetSocketAddress ANY_PORT = new InetSocketAddress(InetAddress.getLoopbackAddress(), 0);
    static final char[] PASSWORD = "changeit".toCharArray();

    static void serve(HttpExchange exchange) throws IOException {
        try (exchange) {
            byte[] body = exchange.getRequestBody().readAllBytes();
            if (exchange.getRequestURI().getPath().equals("/old")) {
                exchange.getResponseHeaders().add("Location", "/new");
                exchange.getResponseHeaders().add("Set-Cookie", "moved=yes");
                exchange.sendResponseHeaders(302, -1);
                return;
            }
            exchange.sendResponseHeaders(200, 0);
            exchange.getResponseBody().write((exchange.getRequestMethod() + " " + exchange.getRequestURI() + " " + body.length + " " + exchange.getRequestHeaders().get("Cookie")).getBytes());
        }
    }

    static SSLContext context(String algorithm) throws Exception {
        String home = System.getenv("JAVA_HOME");
        Process keytool = new ProcessBuilder(home == null ? "keytool" : home + "/bin/keytool", "-J-XX:TieredStopAtLevel=1", "-genkeypair", "-keyalg", algorithm, "-dname", "CN=test",
                "-ext", "san=ip:127.0.0.1", "-keystore", algorithm + ".p12", "-storepass", new String(PASSWORD)).redirectErrorStream(true).start();
        String said = new String(keytool.getInputStream().readAllBytes());
        if (keytool.waitFor() != 0) {
            throw new IOException(said);
        }
        KeyStore store = KeyStore.getInstance(new File(algorithm + ".p12"), PASSWORD);
        KeyManagerFactory keys = KeyManagerFactory.getInstance(KeyManagerFactory.getDefaultAlgorithm());
        keys.init(store, PASSWORD);
        TrustManagerFactory trust = TrustManagerFactory.getInstance(TrustManagerFactory.getDefaultAlgorithm());
        trust.init(store);
        SSLContext context = SSLContext.getInstance("TLS");
        context.init(keys.getKeyManagers(), trust.getTrustManagers(), null);
        return context;
    }

    static void call(String scheme, HttpServer server, SSLContext context) throws Exception {
        server.createContext("/", NetWeb::serve);
        server.start();
        URI base = URI.create(scheme + "://127.0.0.1:" + server.getAddress().getPort());
        HttpURLConnection connection = (HttpURLConnection) base.resolve("/old").toURL().openConnection();
        if (connection instanceof HttpsURLConnection secure) {
            secure.setSSLSocketFactory(context.getSocketFactory());
        }
        System.out.println(connection.getResponseCode() + " " + new String(connection.getInputStream().readAllBytes()));

        HttpClient client = HttpClient.newBuilder().sslContext(context).cookieHandler(new CookieManager()).followRedirects(HttpClient.Redirect.NORMAL).build();
        System.out.println(client.send(HttpRequest.newBuilder(base.resolve("/old")).build(), HttpResponse.BodyHandlers.ofString()).body());
        HttpRequest put = HttpRequest.newBuilder(base.resolve("/big")).PUT(HttpRequest.BodyPublishers.ofByteArray(new byte[300_000])).build();
        HttpResponse<String> response = client.sendAsync(put, HttpResponse.BodyHandlers.ofString()).get();
        System.out.println(response.body() + " " + response.sslSession().map(SSLSession::getProtocol));

        try (InputStream untrusted = base.toURL().openStream()) {
            System.out.println(new String(untrusted.readAllBytes()));
        } catch (SSLHandshakeException refused) {
            System.out.println("not trusted: " + refused.getMessage().contains("unable to find valid certification path"));
        }
        server.stop(0);
    }

    static void handshake(SSLContext context, String protocol, String suite) throws Exception {
        try (ServerSocket server = context.getServerSocketFactory().createServerSocket(0, 1, ANY_PORT.getAddress())) {
            new Thread(new FutureTask<>(() -> {
                try (Socket peer = server.accept()) {
                    return peer.getInputStream().transferTo(peer.getOutputStream());
                }
            })).start();
            try (SSLSocket client = (SSLSocket) context.getSocketFactory().createSocket(server.getInetAddress(), server.getLocalPort())) {
                SSLParameters parameters = new SSLParameters(new String[] {suite}, new String[] {protocol});
                parameters.setServerNames(List.of(new SNIHostName("b\u00fccher.test")));
                client.setSSLParameters(parameters);
                client.getOutputStream().write(42);
                System.out.println(client.getInputStream().read() + " by " + client.getSession().getCipherSuite() + " from " + client.getSession().getPeerPrincipal()
                        + " as " + ((SNIHostName) client.getSSLParameters().getServerNames().get(0)).getAsciiName());
            } catch (SSLHandshakeException refused) {
                System.out.println(protocol + ": " + refused.getMessage());
            }
        }
    }

    public static void main(String[] args) throws Exception {
        SSLContext elliptic = context("EC");
        call("http", HttpServer.create(ANY_PORT, 0), elliptic);
        HttpsServer secure = HttpsServer.create(ANY_PORT, 0);
        secure.setHttpsConfigurator(new HttpsConfigurator(elliptic));
        call("https", secure, elliptic);
        SSLContext rsa = context("RSA");
        handshake(rsa, "TLSv1.3", "TLS_CHACHA20_POLY1305_SHA256");
        handshake(rsa, "TLSv1.2", "TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256");
        handshake(rsa, "TLSv1.1", "TLS_ECDHE_RSA_WITH_AES_128_CBC_SHA");
    }
}
