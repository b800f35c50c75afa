// Leaks in handlers that a server calls, where it is the server that takes the slice or starts the thread.
// A comment `// leak: NAME` marks the line that must be blamed.
import com.sun.net.httpserver.HttpServer;
import io.netty.bootstrap.ServerBootstrap;
import io.netty.buffer.ByteBuf;
import io.netty.channel.*;
import io.netty.channel.nio.NioEventLoopGroup;
import io.netty.channel.socket.nio.NioServerSocketChannel;
import io.netty.handler.codec.http.*;
import java.net.*;
import java.util.concurrent.*;

public class Served {
    static String kind;

    static final class Counter extends ChannelInboundHandlerAdapter {
        int requests;

        @Override
        public void channelRead(ChannelHandlerContext context, Object message) {
            requests++; // innocent
            context.fireChannelRead(message);
        }
    }

    static final class Handler extends ChannelInboundHandlerAdapter {
        @Override
        public void channelRead(ChannelHandlerContext context, Object message) {
            FullHttpRequest request = (FullHttpRequest) message; // leak: request
            context.alloc().directBuffer(1 << 20).release(); // innocent
            ByteBuf scratch = context.alloc().directBuffer(512).writeZero(512); // leak: scratch
            if (!kind.equals("scratch")) {
                scratch.release();
            }
            if (!kind.equals("request")) {
                request.release();
            }
            var reply = new DefaultFullHttpResponse(HttpVersion.HTTP_1_1, HttpResponseStatus.OK, context.alloc().buffer().writeZero(10));
            HttpUtil.setContentLength(reply, 10);
            context.writeAndFlush(reply);
        }
    }

    static int startNetty() throws Exception {
        var initializer = new ChannelInitializer<Channel>() {
            @Override
            protected void initChannel(Channel channel) {
                channel.pipeline().addLast(new HttpServerCodec(), new HttpObjectAggregator(1 << 16), new Counter(), new Handler());
            }
        };
        var server = new ServerBootstrap().group(new NioEventLoopGroup(1)).channel(NioServerSocketChannel.class).childHandler(initializer);
        return ((InetSocketAddress) server.bind("127.0.0.1", 0).sync().channel().localAddress()).getPort();
    }

    static int startJdk() throws Exception {
        HttpServer server = HttpServer.create(new InetSocketAddress("127.0.0.1", 0), 0);
        server.setExecutor(Executors.newVirtualThreadPerTaskExecutor());
        server.createContext("/", exchange -> {
            exchange.getRequestBody().readAllBytes();
            exchange.sendResponseHeaders(200, -1);
            exchange.close();
            if (kind.equals("hang")) {
                new CompletableFuture<String>().join(); // leak: hang
            }
        });
        server.start();
        return server.getAddress().getPort();
    }

    static void call(Socket socket) throws Exception {
        socket.getOutputStream().write(("POST / HTTP/1.1\r\nHost: here\r\nContent-Length: 300\r\n\r\n" + "x".repeat(300)).getBytes());
        socket.getInputStream().read(new byte[1000]);
    }

    public static void main(String[] args) throws Exception {
        kind = args[0];
        Socket socket = new Socket("127.0.0.1", kind.equals("hang") || kind.equals("jdk") ? startJdk() : startNetty());
        for (int number = 0; ; number++) {
            call(socket);
            if (number == 20) {
                System.out.println("ready");
            }
            Thread.sleep(10);
        }
    }
}
