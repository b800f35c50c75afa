// Start-up alone. The scoreboard leaves it out of its means.
public class Hello {
    public static void main(String[] args) {
        System.out.println("Hello, world");
    }
}
