import java.io.File;
import java.util.List;
import org.graalvm.visualvm.lib.jfluid.heap.*;

// Prints what VisualVM's heap library finds in a dump of Stuck.
public class ReadDump {
    public static void main(String[] args) throws Exception {
        Heap heap = HeapFactory.createHeap(new File(args[0]));
        for (JavaClass type : heap.getAllClasses()) {
            System.out.println("class " + type.getName() + " " + type.getInstancesCount() + " " + type.getAllInstancesSize());
        }

        JavaClass main = heap.getJavaClassByName("Stuck");
        Instance head = (Instance) main.getValueOfStaticField("list");
        System.out.print("fields");
        for (String field : "small flag medium number ratio index precise".split(" ")) {
            System.out.print(" " + head.getValueOfField(field));
        }
        System.out.println(" " + (int) (Character) head.getValueOfField("letter"));
        System.out.println("retained " + head.getRetainedSize());
        System.out.println("answer " + main.getValueOfStaticField("answer"));

        Instance text = (Instance) main.getValueOfStaticField("text");
        System.out.println("text " + ((PrimitiveArrayInstance) text.getValueOfField("value")).getValues());
        PrimitiveArrayInstance squares = (PrimitiveArrayInstance) main.getValueOfStaticField("squares");
        System.out.println("last square " + squares.getValues().get(squares.getLength() - 1));
        List<Instance> slots = ((ObjectArrayInstance) main.getValueOfStaticField("slots")).getValues();
        System.out.println("slots " + slots.get(0) + " " + text.equals(slots.get(slots.size() - 1)));
        Instance weak = (Instance) main.getValueOfStaticField("weak");
        System.out.println("referent " + squares.equals(weak.getValueOfField("referent")));

        Instance local = heap.getJavaClassByName("Stuck$OnlyInAFrame").getInstances().get(0);
        JavaFrameGCRoot root = (JavaFrameGCRoot) heap.getGCRoots(local).iterator().next();
        StackTraceElement frame = root.getThreadGCRoot().getStackTrace()[root.getFrameNumber()];
        System.out.println("held by " + frame.getClassName() + "." + frame.getMethodName() + " in " + frame.getFileName());
    }
}
