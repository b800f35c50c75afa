package java.net;

import java.io.Serializable;

/** Only a name, for libraries that list it among the types they can convert. There is no network. */
public class InetAddress implements Serializable {
    private InetAddress() {}
}
