package jdk.internal.reflect;

import java.util.List;

/** The constants that a class's annotations refer to. A number is the decimal digits of its bits. */
public class ConstantPool {
    private final List<String> constants;

    public ConstantPool(List<String> constants) {
        this.constants = constants;
    }

    public String getUTF8At(int index) { return constants.get(index); }
    public long getLongAt(int index) { return Long.parseLong(getUTF8At(index)); }
    public int getIntAt(int index) { return (int) getLongAt(index); }
    public float getFloatAt(int index) { return Float.intBitsToFloat(getIntAt(index)); }
    public double getDoubleAt(int index) { return Double.longBitsToDouble(getLongAt(index)); }
}
