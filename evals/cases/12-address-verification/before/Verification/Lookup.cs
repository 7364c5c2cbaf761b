namespace Parcel.Verification;

public enum MatchStatus
{
    None,
    Close,
    Exact,
}

public sealed record Lookup(MatchStatus Status, string Result);
