// classpath: /usr/share/java/gson.jar
// Gson's trees, from Debian's libgoogle-gson-java.
import com.google.gson.*;

public class DebianGson {
    public static void main(String[] args) {
        JsonObject tree = JsonParser.parseString("{sizes: [1, 2.5e3, null], owner: {name: 'Ann'}}").getAsJsonObject();
        tree.addProperty("largest", tree.getAsJsonArray("sizes").get(1).getAsDouble());
        System.out.println(tree);
        System.out.println(new GsonBuilder().setPrettyPrinting().create().toJson(tree));
        try {
            JsonParser.parseString("{sizes:");
        } catch (JsonSyntaxException e) {
            System.out.println(e.getCause().getClass());
        }
    }
}
