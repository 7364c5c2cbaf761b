namespace Parcel.Verification;

public interface IAddressIndex
{
    string? Nearest(string address);
}

public sealed class AddressVerifier(IAddressIndex index)
{
    public Lookup Run(string address)
    {
        var nearest = index.Nearest(address);
        if (nearest is null)
        {
            return new Lookup(MatchStatus.None, address);
        }

        var exact = string.Equals(nearest, address, StringComparison.OrdinalIgnoreCase);
        return new Lookup(exact ? MatchStatus.Exact : MatchStatus.Close, nearest);
    }
}
