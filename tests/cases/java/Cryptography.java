// stress: no
// The JDK's own providers: ciphers, MACs, derived keys and signatures.
import java.security.*;
import java.util.HexFormat;
import javax.crypto.*;
import javax.crypto.spec.*;

public class Cryptography {
    public static void main(String[] args) throws Exception {
        HexFormat hex = HexFormat.of();
        byte[] text = "attack at dawn".getBytes();
        byte[] key = SecretKeyFactory.getInstance("PBKDF2WithHmacSHA256").generateSecret(new PBEKeySpec("secret".toCharArray(), new byte[8], 10, 256)).getEncoded();
        Cipher cipher = Cipher.getInstance("AES/GCM/NoPadding");
        cipher.init(Cipher.ENCRYPT_MODE, new SecretKeySpec(key, "AES"), new GCMParameterSpec(128, new byte[12]));
        Mac mac = Mac.getInstance("HmacSHA256");
        mac.init(new SecretKeySpec(key, "HmacSHA256"));
        System.out.println(hex.formatHex(cipher.doFinal(text)) + " " + hex.formatHex(mac.doFinal(text)));
        System.out.println(hex.formatHex(MessageDigest.getInstance("SHA3-256").digest(text)));
        for (String[] kind : new String[][] {{"RSA", "SHA256withRSA"}, {"EC", "SHA256withECDSA"}}) {
            KeyPairGenerator generator = KeyPairGenerator.getInstance(kind[0]);
            generator.initialize(kind[0].equals("RSA") ? 512 : 256);
            KeyPair pair = generator.generateKeyPair();
            Signature signature = Signature.getInstance(kind[1]);
            signature.initSign(pair.getPrivate());
            signature.update(text);
            byte[] signed = signature.sign();
            signature.initVerify(pair.getPublic());
            signature.update(text);
            System.out.println(signature.getProvider().getName() + " " + signature.verify(signed));
        }
    }
}
