(** Those hints for the claim policy_total that an exported proof works out from the model. The rules confirm them. *)

From ExactSSP Require Import Rules Waves Phases.

Fixpoint position_in (l : list N) (i : N) : nat :=
  match l with [] => O | j :: later => if (i =? j)%N then O else S (position_in later i) end.

(** Each state is one step deeper than a successor that is listed before it. *)
Definition listed_class m mu (states : list N) (shares : nat -> Q) : phased_class :=
  let place i := position_in states (N.of_nat i) in
  let depth_of known i := nth (place i) known 0%Z in
  let with_next known i :=
    match find (fun o => place (next o) <? length known)%nat (taken m mu (N.to_nat i)) with
    | Some o => known ++ [(1 + depth_of known (next o))%Z]
    | None => known ++ [0%Z]
    end in
  Build_phased_class (length states) (fun p => N.to_nat (nth p states 0%N)) shares place
    (depth_of (fold_left with_next states [])).

(** A state whose guessed peer has another equation stands for itself. *)
Definition with_true_peers m mu (w : oscillation) : oscillation :=
  let peer i :=
    let j := wave_peer w i in
    if outcomes_lead_by w (shift_of w i - shift_of w j) (taken m mu i) (taken m mu j) then j else i in
  Build_oscillation (wave_period w) (wave_entry w) (wave_of w) (shift_of w) peer.

(** Tables need an entry for positions beyond their end. *)
Definition no_class := Build_phased_class 0 id (fun _ => 0) id (fun _ => 0%Z).
Definition no_oscillation := Build_oscillation 1 (fun _ _ => 0) id (fun _ => 0%Z) id.
Definition no_group := Build_wave_group 0 [] 1 0.
