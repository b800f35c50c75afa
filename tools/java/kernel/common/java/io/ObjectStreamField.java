package java.io;

/** Many initialisers describe their serial form with these. There is no serialisation to read them. */
public class ObjectStreamField {
    public ObjectStreamField(String name, Class<?> type) {}

    public ObjectStreamField(String name, Class<?> type, boolean unshared) {}
}
