// Serialisation writes HotSpot's bytes and reads them back; java.beans and java.util.logging work by reflection.
import java.beans.*;
import java.io.*;
import java.math.BigDecimal;
import java.time.LocalDate;
import java.util.*;
import java.util.logging.*;

public class Serialization {
    record Point(int x, String label) implements Serializable {}

    public static class Order implements Serializable {
        private int number = 7;
        private transient String note = "lost";
        private final List<Object> lines = new ArrayList<>();

        public int getNumber() { return number; }
        public void setNumber(int number) { this.number = number; }
        public List<Object> getLines() { return lines; }

        private void readObject(ObjectInputStream in) throws Exception {
            in.defaultReadObject();
            note = "restored";
        }
    }

    static byte[] write(Object object) throws IOException {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        try (ObjectOutputStream out = new ObjectOutputStream(bytes)) {
            out.writeObject(object);
        }
        return bytes.toByteArray();
    }

    static Object read(byte[] bytes) throws Exception {
        return new ObjectInputStream(new ByteArrayInputStream(bytes)).readObject();
    }

    public static void main(String[] args) throws Exception {
        Order order = new Order();
        order.lines.addAll(List.of(new Point(1, "a"), new HashMap<>(Map.of("k", 2L)), LocalDate.of(2020, 2, 29), new BigDecimal("1.50"),
                Thread.State.BLOCKED, List.of(1.5, 'c'), new TreeSet<>(Set.of("b", "a")), new StringBuilder("text")));
        byte[] bytes = write(order);
        Order copy = (Order) read(bytes);
        System.out.println(bytes.length + " " + Arrays.hashCode(bytes) + " " + copy.number + " " + copy.note + " " + copy.lines);
        Exception failure = (Exception) read(write(new IOException("outer", new IllegalStateException("inner"))));
        System.out.println(failure + " " + failure.getCause() + " " + failure.getStackTrace()[0].getMethodName());
        try {
            write(new Object());
        } catch (NotSerializableException e) {
            System.out.println(e);
        }

        for (PropertyDescriptor property : Introspector.getBeanInfo(Order.class, Object.class).getPropertyDescriptors()) {
            System.out.println(property.getName() + " " + property.getPropertyType() + " " + (property.getWriteMethod() != null));
        }

        Logger logger = Logger.getLogger("shop.orders");
        logger.setUseParentHandlers(false);
        logger.setLevel(Level.FINE);
        logger.addHandler(new ConsoleHandler() {
            @Override
            public void publish(LogRecord record) {
                System.out.println(record.getLevel() + " " + record.getSourceMethodName() + " " + getFormatter().formatMessage(record));
            }
        });
        logger.log(Level.FINE, "order {0} of {1}", new Object[] {7, 1234});
        logger.finer("hidden");
        System.getLogger("shop.orders").log(System.Logger.Level.WARNING, "late");
        System.out.println(Logger.getLogger("").getHandlers()[0].getClass().getName());
    }
}
