package java.net;

import java.io.Serializable;
import vm.Builtins;

/** Only this machine's own address, for libraries that put its name into logs. There is no network. */
public class InetAddress implements Serializable {
    private final String name;

    private InetAddress(String name) {
        this.name = name;
    }

    public static InetAddress getLocalHost() { return new InetAddress(Builtins.hostProperty("host.name")); }
    public static InetAddress getLoopbackAddress() { return new InetAddress("localhost"); }

    public String getHostName() { return name; }
    public String getCanonicalHostName() { return name; }
    public String getHostAddress() { return "127.0.0.1"; }
    public byte[] getAddress() { return new byte[] {127, 0, 0, 1}; }
    public boolean isLoopbackAddress() { return true; }
    @Override public String toString() { return name + "/" + getHostAddress(); }
}
