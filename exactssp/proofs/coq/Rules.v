(** The rules of checker.py for "Assumption 1.1 holds" and for finite values, under the same names. *)

From ExactSSP Require Export Meaning.

Definition natural (entries : list nat) (i : nat) : nat := nth i entries O.
Definition rational (entries : list Q) (i : nat) : Q := nth i entries 0.

Definition lowers (rank : nat -> nat) (i : nat) (a : action) : bool :=
  existsb (fun o => rank (next o) <? rank i)%nat a.
Definition slack (h : nat -> Q) (i : nat) (a : action) : Q := expect a (fun o => cost o + h (next o)) - h i.

Section Rules.
  Variable m : model.

  Definition every_state (test : nat -> bool) : bool := forallb test (seq 0 (length m)).
  Definition every_pair (test : nat -> action -> bool) : bool := every_state (fun i => forallb (test i) (actions m i)).
  Definition every_taken (mu : policy) (test : nat -> action -> bool) : bool :=
    every_state (fun i => is_goal m i || (mu i <? length (actions m i))%nat && test i (taken m mu i)).
  Definition every_inner (level : nat -> nat) (test : nat -> action -> bool) : bool :=
    every_pair (fun i a => if lowers level i a then true else test i a).

  Definition model_law : bool :=
    every_pair (fun _ a => forallb (fun o => negb (Qle_bool (probability o) 0)) a && Qeq_bool (expect a (fun _ => 1)) 1).

  Definition all_proper_rank rank := every_pair (lowers rank).
  Definition proper_rank mu rank := every_taken mu (lowers rank).
  Definition level_rule level := every_inner level (fun i => forallb (fun o => level (next o) <=? level i)%nat).
  Definition potential_slack level h := every_inner level (fun i a => Qle_bool 0 (slack h i a)).
  Definition potential_rank level h rank :=
    every_inner level (fun i a => negb (Qeq_bool (slack h i a) 0) || lowers rank i a).

  Definition goal_value (v : list Q) :=
    (length v =? length m)%nat && every_state (fun i => negb (is_goal m i) || Qeq_bool (rational v i) 0).
  Definition policy_rank := proper_rank.
  Definition policy_slack mu v := every_taken mu (fun i a => Qeq_bool (slack v i a) 0).
  Definition bellman_slack v := every_pair (fun i a => Qle_bool 0 (slack v i a)).

  Definition check_all_proper rank := model_law && all_proper_rank rank.
  Definition check_assumption mu rank level h tight_rank :=
    model_law && proper_rank mu rank && level_rule level && potential_slack level h && potential_rank level h tight_rank.
  Definition check_values mu rank v := model_law && policy_rank mu rank && goal_value v && policy_slack mu (rational v).
  Definition check_optimal_values mu rank v := check_values mu rank v && bellman_slack (rational v).
End Rules.
