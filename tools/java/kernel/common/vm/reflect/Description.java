package vm.reflect;

import java.util.ArrayList;
import java.util.List;

/** What the linker has written down about a class for reflection. Its glue/description.rs has the format. */
public final class Description {
    private static final Class<?>[] PRIMITIVES = {
        boolean.class, byte.class, char.class, short.class, int.class, long.class, float.class, double.class, void.class,
    };
    private static final Class<?>[] NO_CLASSES = {};

    /** The class itself, one of its members or one of its record components. */
    public static final class Item {
        public String name;
        public int token;
        public int modifiers;
        public String signature;
        public byte[] annotations;
        public byte[] typeAnnotations;
        /** Of a field, or of a method's result. */
        public Class<?> type;
        public Class<?>[] parameters;
        public Class<?>[] exceptions;
        public byte[] parameterAnnotations;
        public byte[] defaultValue;
        public String[] parameterNames;
        public int[] parameterModifiers;
    }

    public final Item self = new Item();
    public boolean hasInitializer;
    /** The declaring or enclosing class, if there is one. */
    public Class<?>[] outer = NO_CLASSES;
    public String enclosingName;
    public String enclosingDescriptor;
    public Class<?>[] inner = NO_CLASSES;
    public Class<?>[] permitted = NO_CLASSES;
    public final List<Item> components = new ArrayList<>();
    public final List<Item> fields = new ArrayList<>();
    /** With the constructors. */
    public final List<Item> methods = new ArrayList<>();
    public final List<String> constants = new ArrayList<>();

    /** Null for a class that was not described, which then seems to declare nothing. */
    private final String text;
    private int position;

    public Description(Class<?> type) {
        text = type.isArray() || type.isPrimitive() ? null : Classes.description(type.key());
        if (text == null) {
            return;
        }
        hasInitializer = number() != 0;
        common(self);
        outer = types();
        enclosingName = text();
        enclosingDescriptor = text();
        inner = types();
        permitted = types();
        for (Item component; (component = named()) != null; components.add(component)) {
            component.type = type();
            common(component);
        }
        for (Item member; (member = named()) != null; ) {
            member(member);
        }
        while (position < text.length()) {
            constants.add(text());
        }
    }

    public boolean isPresent() {
        return text != null;
    }

    /** The member with this token. */
    public static Item find(List<Item> members, int token) {
        for (Item member : members) {
            if (member.token == token) {
                return member;
            }
        }
        return new Item();
    }

    private void member(Item member) {
        int token = number();
        member.modifiers = number();
        common(member);
        member.type = type();
        if (token % 2 == 0) {
            member.token = ~(token / 2);
            fields.add(member);
            return;
        }
        member.token = token / 2;
        member.parameters = types();
        member.exceptions = types();
        member.parameterAnnotations = bytes();
        member.defaultValue = bytes();
        int count = number();
        if (count > 0) {
            member.parameterNames = new String[count];
            member.parameterModifiers = new int[count];
        }
        for (int i = 0; i < count; i++) {
            member.parameterNames[i] = text();
            member.parameterModifiers[i] = number();
        }
        methods.add(member);
    }

    private Item named() {
        Item item = new Item();
        String name = text();
        if (name == null) {
            return null;
        }
        // The JDK compares the names of members by identity.
        item.name = name.intern();
        return item;
    }

    private void common(Item item) {
        item.signature = text();
        item.annotations = bytes();
        item.typeAnnotations = bytes();
    }

    private int number() {
        int unit = text.charAt(position++);
        return unit < 0x8000 ? unit : (unit & 0x7fff) << 15 | text.charAt(position++);
    }

    private String text() {
        int length = number() - 1;
        return length < 0 ? null : text.substring(position, position += length);
    }

    @SuppressWarnings("deprecation")
    private byte[] bytes() {
        String units = text();
        if (units == null) {
            return null;
        }
        byte[] bytes = new byte[units.length()];
        units.getBytes(0, bytes.length, bytes, 0);
        return bytes;
    }

    private Class<?> type() {
        int code = number();
        int base = code / 2;
        Class<?> type = base < PRIMITIVES.length ? PRIMITIVES[base] : Class.ofKey(base - PRIMITIVES.length);
        int dimensions = code % 2 == 0 ? 0 : number();
        return dimensions == 0 ? type : dimensions == 1 ? type.arrayType() : Class.of(Classes.array(base << 8 | dimensions));
    }

    private Class<?>[] types() {
        int count = number();
        Class<?>[] types = count == 0 ? NO_CLASSES : new Class<?>[count];
        for (int i = 0; i < count; i++) {
            types[i] = type();
        }
        return types;
    }
}
