// classpath: /usr/share/java/jackson-databind.jar:/usr/share/java/jackson-core.jar:/usr/share/java/jackson-annotations.jar
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;

/** Writes orders as JSON, and reads them back as objects and as trees. */
public class JacksonOrders {
    public enum State { OPEN, PAID, SENT }

    public record Line(String article, int count, double price) {}

    public static class Order {
        public long id;
        public State state;
        public List<Line> lines = new ArrayList<>();
        public Map<String, String> notes;
        private String customer;

        public String getCustomer() { return customer; }

        public void setCustomer(String customer) { this.customer = customer; }
    }

    public static void main(String[] args) throws IOException {
        ObjectMapper mapper = new ObjectMapper();
        Random random = new Random(1);
        long checksum = 0;
        for (int id = 0; id < 600_000; id++) {
            Order order = new Order();
            order.id = id;
            order.state = State.values()[id % 3];
            order.setCustomer("Customer \"" + random.nextInt(10_000) + "\"");
            order.notes = Map.of("door", "number " + id % 97);
            for (int i = random.nextInt(10); i >= 0; i--) {
                order.lines.add(new Line("article-" + random.nextInt(500), i + 1, random.nextInt(10_000) / 4.0));
            }
            byte[] json = mapper.writeValueAsBytes(order);
            Order copy = mapper.readValue(json, Order.class);
            checksum = checksum * 31 + json.length + copy.lines.get(0).count() + copy.getCustomer().hashCode();
            if (id % 4 == 0) checksum += mapper.readTree(mapper.writeValueAsString(copy)).get("lines").size();
        }
        System.out.println(checksum);
    }
}
