package vm.files;

import java.nio.file.ProviderMismatchException;
import java.nio.file.attribute.GroupPrincipal;
import java.nio.file.attribute.UserPrincipal;
import java.nio.file.attribute.UserPrincipalLookupService;
import java.nio.file.attribute.UserPrincipalNotFoundException;
import vm.Builtins;

/** The host's users and groups. One without a name goes by its number. */
final class Accounts extends UserPrincipalLookupService {
    record User(int id) implements UserPrincipal {
        public String getName() { return nameOf(id, false); }
        public String toString() { return getName(); }
    }

    record Group(int id) implements GroupPrincipal {
        public String getName() { return nameOf(id, true); }
        public String toString() { return getName(); }
    }

    private static String nameOf(int id, boolean isGroup) {
        String name = Builtins.accountName(id, isGroup);
        return name != null ? name : Integer.toUnsignedString(id);
    }

    private static int idOf(String name, boolean isGroup) throws UserPrincipalNotFoundException {
        long id = Builtins.accountId(name, isGroup);
        try {
            return id >= 0 ? (int) id : Integer.parseUnsignedInt(name);
        } catch (NumberFormatException unknown) {
            throw new UserPrincipalNotFoundException(name);
        }
    }

    static <T> T cast(UserPrincipal principal, Class<T> kind) {
        if (principal.getClass() != kind) {
            throw new ProviderMismatchException();
        }
        return kind.cast(principal);
    }

    public UserPrincipal lookupPrincipalByName(String name) throws UserPrincipalNotFoundException { return new User(idOf(name, false)); }
    public GroupPrincipal lookupPrincipalByGroupName(String name) throws UserPrincipalNotFoundException { return new Group(idOf(name, true)); }
}
