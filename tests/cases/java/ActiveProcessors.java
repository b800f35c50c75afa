// flags: -XX:ActiveProcessorCount=7
public class ActiveProcessors {
    public static void main(String[] args) {
        System.out.println(Runtime.getRuntime().availableProcessors());
    }
}
