package sun.security.util;

/** The signatures of jars are not checked, and this is all that reading one asks. */
public class SignatureFileVerifier {
    /** The most bytes that a manifest may have, under the names of several JDKs. */
    public static final int MAX_SIG_SIZE = 16_000_000;
    public static final int MAX_SIG_FILE_SIZE = MAX_SIG_SIZE;

    private SignatureFileVerifier() {}

    public static boolean isInMetaInf(String name) {
        return name.regionMatches(true, 0, "META-INF/", 0, 9) && name.lastIndexOf('/') < 9;
    }
}
