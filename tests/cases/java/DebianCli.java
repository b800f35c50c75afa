// classpath: /usr/share/java/commons-cli.jar
// args: -v --size=12 -Dcolour=red input.txt
// Apache Commons CLI, from Debian's libcommons-cli-java.
import org.apache.commons.cli.*;

public class DebianCli {
    public static void main(String[] args) throws ParseException {
        Options options = new Options()
                .addOption("v", "verbose", false, "say more")
                .addOption(Option.builder("s").longOpt("size").hasArg().argName("N").desc("how many to take at once, which is never more than there are left to take").build())
                .addOption(Option.builder("D").numberOfArgs(2).valueSeparator().desc("set a property").build());
        CommandLine line = new DefaultParser().parse(options, args);
        System.out.println(line.hasOption("verbose") + " " + line.getOptionValue('s') + " " + line.getOptionProperties("D") + " " + line.getArgList());
        new HelpFormatter().printHelp("take", options, true);
        try {
            new DefaultParser().parse(options, new String[] {"--size"});
        } catch (ParseException e) {
            System.out.println(e.getMessage());
        }
    }
}
