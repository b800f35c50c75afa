package vm.net;

import java.io.FileInputStream;
import java.io.IOException;
import java.net.Inet4Address;
import java.net.Inet6Address;
import java.net.InetAddress;
import java.net.NetworkInterface;
import java.net.SocketException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.Predicate;
import vm.Alias;
import vm.Builtins;
import vm.Patch;
import vm.Text;

/** The native half of {@code NetworkInterface}. Each question reads the system's list afresh. */
@Patch("java.net.NetworkInterface")
final class InterfacePatch {
    // The words of a line of the built-in host_interfaces.
    private static final int NAME = 0;
    private static final int INDEX = 1;
    private static final int FLAGS = 2;
    private static final int ADDRESS = 3;
    private static final int MASK = 4;
    private static final int BROADCAST = 5;

    private static final int UP_AND_RUNNING = 0x41;
    private static final int BROADCASTS = 0x2;
    private static final int LOOPBACK = 0x8;
    private static final int POINT_TO_POINT = 0x10;
    private static final int MULTICASTS = 0x1000;

    private static final int HARDWARE_SIZE = 6;

    @Alias private String name;
    @Alias private String displayName;
    @Alias private int index;
    @Alias private InetAddress[] addrs;
    @Alias private Binding[] bindings;
    @Alias private InterfacePatch[] childs;

    @Patch("java.net.InterfaceAddress")
    private static final class Binding {
        @Alias InetAddress address;
        @Alias Inet4Address broadcast;
        @Alias short maskLength;
    }

    private static List<List<String>> lines() throws SocketException {
        String text = Builtins.hostInterfaces();
        if (text == null) {
            throw new SocketException("Cannot list the network interfaces");
        }
        List<List<String>> lines = new ArrayList<>();
        for (String line : Text.split(text, '\n')) {
            lines.add(Text.split(line, ' '));
        }
        return lines;
    }

    /** Those that have an address, the last first, as the JDK lists them. */
    private static InterfacePatch[] getAll() throws IOException {
        List<InterfacePatch> all = new ArrayList<>();
        for (List<String> line : lines()) {
            byte[] address = Addresses.parse(line.get(ADDRESS));
            if (address.length == 0 || address.length == HARDWARE_SIZE || address.length > 4 && !Addresses.HAS_IP6) {
                continue;
            }
            InterfacePatch owner = first(all, it -> it.name.equals(line.get(NAME)));
            if (owner == null) {
                all.add(0, owner = new InterfacePatch());
                owner.name = owner.displayName = line.get(NAME);
                owner.index = Integer.parseInt(line.get(INDEX));
                owner.addrs = new InetAddress[0];
                owner.bindings = new Binding[0];
                owner.childs = new InterfacePatch[0];
            }
            owner.bind(address, line);
        }
        return all.isEmpty() ? null : all.toArray(new InterfacePatch[0]);
    }

    private void bind(byte[] address, List<String> line) throws IOException {
        Binding binding = new Binding();
        for (byte part : Addresses.parse(line.get(MASK))) {
            binding.maskLength += (short) Integer.bitCount(part & 0xff);
        }
        byte[] broadcast = Addresses.parse(line.get(BROADCAST));
        if (broadcast.length == 4 && (Integer.parseInt(line.get(FLAGS)) & BROADCASTS) != 0) {
            binding.broadcast = (Inet4Address) InetAddress.getByAddress(broadcast);
        }
        binding.address = address.length == 4 ? InetAddress.getByAddress(address) : Inet6Address.getByAddress(null, address, index);
        addrs = prepend(binding.address, addrs);
        bindings = prepend(binding, bindings);
        if (address.length > 4) {
            // This takes its scope from the address just added, and shows the interface's name for it.
            addrs[0] = binding.address = Inet6Address.getByAddress(null, address, (NetworkInterface) (Object) this);
        }
    }

    private static <T> T[] prepend(T first, T[] rest) {
        T[] all = Arrays.copyOf(rest, rest.length + 1);
        System.arraycopy(rest, 0, all, 1, rest.length);
        all[0] = first;
        return all;
    }

    private static InterfacePatch first(List<InterfacePatch> all, Predicate<InterfacePatch> isWanted) {
        for (InterfacePatch candidate : all) {
            if (isWanted.test(candidate)) {
                return candidate;
            }
        }
        return null;
    }

    private static InterfacePatch find(Predicate<InterfacePatch> isWanted) throws IOException {
        InterfacePatch[] all = getAll();
        return all == null ? null : first(Arrays.asList(all), isWanted);
    }

    private static boolean hasFlags(String name, int flags) throws SocketException {
        for (List<String> line : lines()) {
            if (line.get(NAME).equals(name)) {
                return (Integer.parseInt(line.get(FLAGS)) & flags) == flags;
            }
        }
        throw new SocketException("No such device");
    }

    private static InterfacePatch getByName0(String name) throws IOException { return find(it -> it.name.equals(name)); }
    private static InterfacePatch getByIndex0(int index) throws IOException { return find(it -> it.index == index); }
    private static InterfacePatch getByInetAddress0(InetAddress address) throws IOException { return find(it -> Arrays.asList(it.addrs).contains(address)); }
    private static boolean boundInetAddress0(InetAddress address) throws IOException { return getByInetAddress0(address) != null; }
    private static boolean isUp0(String name, int index) throws SocketException { return hasFlags(name, UP_AND_RUNNING); }
    private static boolean isLoopback0(String name, int index) throws SocketException { return hasFlags(name, LOOPBACK); }
    private static boolean isP2P0(String name, int index) throws SocketException { return hasFlags(name, POINT_TO_POINT); }
    private static boolean supportsMulticast0(String name, int index) throws SocketException { return hasFlags(name, MULTICASTS); }

    private static byte[] getMacAddr0(byte[] unused, String name, int index) throws SocketException {
        for (List<String> line : lines()) {
            byte[] address = Addresses.parse(line.get(ADDRESS));
            if (line.get(NAME).equals(name) && address.length == HARDWARE_SIZE && Builtins.bytesLoad(address, 0, HARDWARE_SIZE) != 0) {
                return address;
            }
        }
        return null;
    }

    private static int getMTU0(String name, int index) throws SocketException {
        try (FileInputStream file = new FileInputStream("/sys/class/net/" + name + "/mtu")) {
            return Integer.parseInt(new String(file.readNBytes(16)).trim());
        } catch (IOException unreadable) {
            throw new SocketException(unreadable.getMessage());
        }
    }
}
