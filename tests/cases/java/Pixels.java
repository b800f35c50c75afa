// Images as plain arrays of pixels, and fonts as plain values, which document libraries make without a display.
import java.awt.Color;
import java.awt.Font;
import java.awt.color.ColorSpace;
import java.awt.image.BufferedImage;
import java.util.Arrays;

public class Pixels {
    public static void main(String[] arguments) {
        for (int type : new int[] {BufferedImage.TYPE_INT_RGB, BufferedImage.TYPE_INT_ARGB, BufferedImage.TYPE_3BYTE_BGR, BufferedImage.TYPE_BYTE_BINARY}) {
            BufferedImage image = new BufferedImage(3, 2, type);
            image.setRGB(1, 1, new Color(200, 220, 30).getRGB());
            System.out.println(Integer.toHexString(image.getSubimage(1, 1, 2, 1).getRGB(0, 0)) + " " + Arrays.toString(image.getRaster().getPixel(1, 1, (int[]) null)));
        }
        System.out.println(Arrays.toString(ColorSpace.getInstance(ColorSpace.CS_sRGB).toRGB(new float[] {0, 0, 0})));
        Font font = new Font("Serif", Font.BOLD, 12).deriveFont(14f);
        System.out.println(font.getName() + " " + font.isBold() + " " + font.getSize());
    }
}
